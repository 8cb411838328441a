#include "linalg/gram.hpp"

namespace chromatex {
namespace {

Gram wide_gram(Matrix<float> x, bool single) {
  Matrix<double> gram(x.rows(), x.rows());
  constexpr size_t run = 2048;
  for (size_t first = 0; first < x.columns(); first += run) {
    throw_if_stopped();
    const Operand part = Operand(x).part(0, first, x.rows(), std::min(run, x.columns() - first));
    add_outer_products(part.transposed(), gram, {.single = single});
  }
  return {std::move(gram), std::move(x)};
}

}  // namespace

Gram smaller_gram(const Context& context, const std::string& name, const StreamedMatrix& x,
                  bool single) {
  Gram gram;
  if (x.is_wide()) {
    context.comm.agree([&] { gram = wide_gram(x.read({0, x.rows}), single); });
    return gram;
  }
  context.comm.agree([&] { gram.lower = {x.columns, x.columns}; });
  const double scale = whole_number_scale(x.rows);
  const auto add = [&](Range rows) {
    add_outer_products(x.read(rows), gram.lower,
                       {.factor = scale, .single = single, .whole = true});
  };
  const size_t block = product_run * std::clamp<size_t>(8192 / x.columns, 1, 16);
  sum_over_rows(context, {name, x.rows, block, product_run, add}, {{{&gram.lower, true}}});
  for (double& value : gram.lower.values()) value /= scale;
  return gram;
}

}  // namespace chromatex
