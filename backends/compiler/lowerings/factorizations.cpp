#include "backends/compiler/lowerings/factorizations.h"

#include "backends/compiler/lowerings/reduction.h"

namespace conformance::compiler::frontend {
namespace {

constexpr std::int64_t largest_unrolled = 6;

std::int64_t order_of(Value matrices) { return matrices.sizes()[1].constant(); }

/// As [batch, n, 1].
Value row_numbers(Value matrices) {
  return matrices.builder().iota({matrices.sizes()[0], matrices.sizes()[1], 1}, 1);
}

}  // namespace

Value entry(Value matrices, std::int64_t row, std::int64_t column) {
  return slice(slice(matrices, {1, row}, 1), {2, column}, 1);
}

Elimination eliminate(Value rows) {
  rows = detach(rows);
  const std::int64_t order = order_of(rows);
  if (order > largest_unrolled) {
    rows = factorize(Primitive::Eliminate, rows);
    return {rows, gather(rows, row_numbers(rows), 2)};
  }
  const Value number = rows.builder().iota(rows.sizes(), 1);
  Values pivots;
  for (std::int64_t step = 0; step < order; ++step) {
    const Value candidates = slice(slice(rows, {2, step}, 1), {1, step}, order - step);
    const Value sizes = abs(real(candidates)) + abs(imag(candidates));
    const Value wins =
        equal(sizes, spread(reduce(Combiner::Max, sizes, {1}), sizes)) | is_nan(sizes);
    const Value best = reduce(
        Combiner::Min, select(wins, rows.builder().iota(sizes.sizes(), 1) + step, order - 1), {1});
    const Value chosen = spread(best, rows);
    rows = gather(
        rows, select(equal(number, step), chosen, select(equal(number, chosen), step, number)), 1);
    const Value pivot = entry(rows, step, step);
    pivots.push_back(select(equal(best, step), pivot, -pivot));
    const Value factors = slice(rows, {2, step}, 1);
    const Value scaled = factors / spread(select(equal(pivot, 0), 1, pivot), factors);
    rows = select(number > step,
                  rows - (spread(scaled, rows) * spread(slice(rows, {1, step}, 1), rows)), rows);
  }
  return {rows, concat(pivots, 1)};
}

Value substitute(Value rows) {
  rows = detach(rows);
  const std::int64_t order = order_of(rows);
  if (order > largest_unrolled) return factorize(Primitive::Substitute, rows);
  Values found(order);
  for (std::int64_t row = order; row-- > 0;) {
    Value rest = slice(slice(rows, {1, row}, 1), {2, order}, rows.sizes()[2] - order);
    for (std::int64_t later = row + 1; later < order; ++later)
      rest = rest - (spread(entry(rows, row, later), rest) * found[later]);
    found[row] = rest / spread(entry(rows, row, row), rest);
  }
  return concat(found, 1);
}

Value cholesky(Value matrices) {
  Value rest = detach(matrices);
  if (order_of(rest) > largest_unrolled) return factorize(Primitive::Cholesky, rest);
  const Value number = row_numbers(rest);
  Values columns;
  for (std::int64_t step = 0; step < order_of(rest); ++step) {
    const Value pivot = real(entry(rest, step, step));
    const Value below = slice(rest, {2, step}, 1);
    const Value root = spread(convert(sqrt(select(pivot > 0, pivot, -1)), rest.dtype()), below);
    const Value column = select(number > step, below / root, select(equal(number, step), root, 0));
    columns.push_back(column);
    rest = rest - (spread(column, rest) * spread(conj(transpose(column, 1, 2)), rest));
  }
  return concat(columns, 2);
}

}  // namespace conformance::compiler::frontend
