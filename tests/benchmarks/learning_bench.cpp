// Exact neighbour search and the matrix product, on one thread.
#include <benchmark/benchmark.h>

#include "linalg/neighbours.hpp"
#include "linalg/product.hpp"
#include "parallel/threads.hpp"
#include "support/random_matrix.hpp"

namespace chromatex {
namespace {

/// Arguments: dimensions, and queries at once.
void nearest_20_of_100000(benchmark::State& state) {
  set_thread_count(1);
  const auto index = normal_matrix<float>(100'000, state.range(0), 1);
  const auto queries = normal_matrix<float>(state.range(1), state.range(0), 2);
  while (state.KeepRunning()) benchmark::DoNotOptimize(nearest_squared(queries, index, 20));
}
BENCHMARK(nearest_20_of_100000)
    ->ArgsProduct({{9, 73, 512}, {1, 1000}})
    ->Unit(benchmark::kMillisecond);

/// The argument is 1 for single precision.
void square_product(benchmark::State& state) {
  set_thread_count(1);
  constexpr size_t side = 2048;
  const auto a = normal_matrix<float>(side, side, 1);
  Matrix<double> sums(side, side);
  while (state.KeepRunning()) add_product(a, a, sums.data(), side, {.single = state.range(0) == 1});
  state.counters["flops"] = {2.0 * side * side * side,
                             benchmark::Counter::kIsIterationInvariantRate};
}
BENCHMARK(square_product)->Arg(0)->Arg(1)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace chromatex

BENCHMARK_MAIN();
