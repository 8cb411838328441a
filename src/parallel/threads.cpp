#include "parallel/threads.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>

#include "parallel/stop.hpp"

namespace chromatex {

int thread_count() { return omp_in_parallel() != 0 ? 1 : omp_get_max_threads(); }

void set_thread_count(int count) { omp_set_num_threads(count); }

void parallel_for(size_t count, const std::function<void(size_t)>& body) {
  if (count <= 1 || thread_count() == 1) {
    for (size_t index = 0; index < count; ++index) body(index);
    return;
  }
  std::atomic<size_t> first_failure = count;
  std::exception_ptr failure;
  const StopSignal* stop = current_stop_signal();
#pragma omp parallel for schedule(dynamic)
  for (size_t index = 0; index < count; ++index) {
    if (index > first_failure) continue;
    const StopScope scope(stop);
    try {
      body(index);
    } catch (...) {
#pragma omp critical
      if (index < first_failure) {
        first_failure = index;
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void parallel_runs(size_t count, size_t run, const std::function<void(size_t, size_t)>& body) {
  parallel_for((count + run - 1) / run,
               [&](size_t index) { body(index * run, std::min(count, (index + 1) * run)); });
}

}  // namespace chromatex
