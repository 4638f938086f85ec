#include <algorithm>
#include <bit>
#include <numeric>

#include <fmt/ranges.h>

#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/reduction.h"

namespace conformance::compiler::frontend {
namespace {

/// The steps are unrolled, so a larger matrix is left to eager's LAPACK.
constexpr std::int64_t largest = 6;

/// Square matrices, as [batch, n, n].
struct Squares {
  explicit Squares(Tensor given) : tensor(given) {
    require(
        given.rank() >= 2 && given.guards().unify(given.sizes().end()[-1], given.sizes().end()[-2]),
        "it takes square matrices");
    order = given.guards().fix(given.sizes().back());
    lower_only_if(order <= largest && !given.layout().is_empty() && is_inexact(given.dtype()) &&
                      !is_half_width(given.dtype()),
                  "its matrices are large, empty or not of LAPACK's dtypes");
    batch.assign(given.sizes().begin(), given.sizes().end() - 2);
    value = reshape(given.value(), {product(batch), order, order});
  }

  Value row_numbers() const { return value.builder().iota(value.sizes(), 1); }
  Value column_numbers() const { return value.builder().iota(value.sizes(), 2); }
  Value identity() const { return convert(equal(row_numbers(), column_numbers()), value.dtype()); }

  Tensor tensor;
  std::int64_t order = 0;
  Sizes batch;
  Value value;
};

Value adjoint(Value matrices) { return conj(transpose(matrices, 1, 2)); }
Value entry(Value matrices, int row, int column) {
  return slice(slice(matrices, {1, row}, 1), {2, column}, 1);
}

/// LAPACK's matrices lie by columns.
Tensor by_columns(const Call& call, Value matrices, const Sizes& sizes) {
  Axes order = all_axes(static_cast<int>(sizes.size()));
  std::ranges::reverse(order);
  std::swap(order[0], order[1]);
  return call.scope().make(reshape(matrices, sizes), packed_strides(sizes, order));
}

/// Solves `[U | B]` for an upper triangle `U`, from the last row up.
Value substitute(Value rows) {
  const auto order = static_cast<int>(rows.sizes()[1].constant());
  Values found(order);
  for (int row = order; row-- > 0;) {
    Value rest = slice(slice(rows, {1, row}, 1), {2, order}, rows.sizes()[2] - order);
    for (int later = row + 1; later < order; ++later)
      rest = rest - (spread(entry(rows, row, later), rest) * found[later]);
    found[row] = rest / spread(entry(rows, row, row), rest);
  }
  return concat(found, 1);
}

/// Gaussian elimination with partial pivoting, on `[A | B]`. Nothing in it has a gradient.
struct Elimination {
  Elimination(const Squares& squares, Value right)
      : rows(detach(concat({squares.value, right}, 2))) {
    const auto order = static_cast<int>(squares.order);
    const Value number = rows.builder().iota(rows.sizes(), 1);
    for (int step = 0; step < order; ++step) {
      const Value candidates = slice(slice(rows, {2, step}, 1), {1, step}, order - step);
      const Value sizes = abs(real(candidates)) + abs(imag(candidates));
      const Value wins =
          equal(sizes, spread(reduce(Combiner::Max, sizes, {1}), sizes)) | is_nan(sizes);
      const Value best =
          reduce(Combiner::Min,
                 select(wins, rows.builder().iota(sizes.sizes(), 1) + step, order - 1), {1});
      const Value chosen = spread(best, rows);
      rows = gather(
          rows, select(equal(number, step), chosen, select(equal(number, chosen), step, number)),
          1);
      const Value pivot = entry(rows, step, step);
      pivots.push_back(select(equal(best, step), pivot, -pivot));
      const Value factors = slice(rows, {2, step}, 1);
      const Value scaled = factors / spread(select(equal(pivot, 0), 1, pivot), factors);
      rows = select(number > step,
                    rows - (spread(scaled, rows) * spread(slice(rows, {1, step}, 1), rows)), rows);
    }
  }

  Value solution() const { return substitute(rows); }

  void require_regular(const Call& call) const {
    call.scope().stager.check(equal(concat(pivots, 1), 0), "a matrix is singular");
  }

  Value rows;
  /// Each is negated if its row was exchanged, so their product is the determinant.
  Values pivots;
};

Value solved(const Call& call, const Squares& squares, Value right) {
  const Elimination elimination(squares, right);
  elimination.require_regular(call);
  const Value solution = elimination.solution();
  const Value inverse = Elimination(squares, squares.identity()).solution();
  return surrogate(solution, matmul(inverse, right - matmul(squares.value, solution)));
}

Tensor lower_inv(Call& call) {
  const Squares squares(call.tensor("A"));
  return by_columns(call, solved(call, squares, squares.identity()), squares.tensor.sizes());
}

/// A zero on the diagonal gives infinities, and no error.
Tensor lower_solve_triangular(Call& call) {
  Squares squares(call.tensor("self"));
  const Tensor right = call.tensor("B");
  const int rank = squares.tensor.rank();
  lower_only_if(call.has("upper") && call.flag("left", true) &&
                    right.dtype() == squares.tensor.dtype() && right.rank() == rank &&
                    !right.layout().is_empty() && !squares.tensor.layout().conj &&
                    !squares.tensor.layout().neg && !right.layout().conj && !right.layout().neg &&
                    call.guards().unify(without_axes(right.sizes(), {rank - 1}),
                                        without_axes(squares.tensor.sizes(), {rank - 1})),
                "its sides are not alike");
  const bool is_upper = call.flag("upper");
  const Value rows = squares.row_numbers();
  const Value columns = squares.column_numbers();
  const Value diagonal = call.flag("unitriangular")
                             ? squares.identity()
                             : select(equal(rows, columns), squares.value, 0);
  const Value triangle =
      select(is_upper ? rows < columns : rows > columns, squares.value, diagonal);
  // With both axes reversed, a lower triangle is an upper one.
  const auto turned = [&](Value value, int axis) { return is_upper ? value : flip(value, axis); };
  const auto solve = [&](Value sides) {
    return turned(substitute(detach(concat({turned(turned(triangle, 1), 2), turned(sides, 1)}, 2))),
                  1);
  };
  const Value sides =
      reshape(right.value(), {product(squares.batch), squares.order, right.sizes().back()});
  const Value solution = solve(sides);
  const Value result =
      surrogate(solution, matmul(solve(squares.identity()), sides - matmul(triangle, solution)));
  return by_columns(call, result, right.sizes());
}

Tensor lower_solve(Call& call) {
  const Squares squares(call.tensor("A"));
  const Tensor right = call.tensor("B");
  const Sizes rows = without_axes(squares.tensor.sizes(), {squares.tensor.rank() - 1});
  const bool is_vector = call.guards().unify(right.sizes(), rows);
  lower_only_if(call.flag("left", true) && right.dtype() == squares.tensor.dtype() &&
                    !right.layout().is_empty() &&
                    (is_vector ||
                     (right.rank() == squares.tensor.rank() &&
                      call.guards().unify(without_axes(right.sizes(), {right.rank() - 1}), rows))),
                "its sides are not alike");
  const Sizes sizes{product(squares.batch), squares.order, is_vector ? 1 : right.sizes().back()};
  const Value solution = solved(call, squares, reshape(right.value(), sizes));
  return is_vector ? call.scope().make(reshape(solution, rows))
                   : by_columns(call, solution, right.sizes());
}

/// Laplace's expansion, whose gradient is the cofactors even of a singular matrix.
Value expanded_determinant(Value matrices, int order) {
  // For each set of columns, the minor on as many of the first rows.
  Values minors(1U << order);
  minors[0] = like(entry(matrices, 0, 0), 1);
  for (unsigned columns = 1; columns < minors.size(); ++columns) {
    for (int column = 0; column < order; ++column) {
      if ((columns >> column & 1U) == 0) continue;
      Value term =
          entry(matrices, std::popcount(columns) - 1, column) * minors[columns ^ (1U << column)];
      if (std::popcount(columns >> column) % 2 == 0) term = -term;
      minors[columns] = minors[columns] ? minors[columns] + term : term;
    }
  }
  return minors.back();
}

Tensor lower_det(Call& call) {
  const Squares squares(call.tensor("A"));
  lower_only_if(squares.order <= 4 || !call.is_recorded(), "its cofactors are many");
  const Values pivots = Elimination(squares, squares.identity()).pivots;
  const Value determinant =
      std::accumulate(pivots.begin() + 1, pivots.end(), pivots[0], std::multiplies());
  return call.scope().make(reshape(
      surrogate(determinant, expanded_determinant(squares.value, static_cast<int>(squares.order))),
      squares.batch));
}

Tensors lower_slogdet(Call& call) {
  const Squares squares(call.tensor("A"));
  const Elimination elimination(squares, squares.identity());
  const Value pivots = concat(elimination.pivots, 1);
  const Value sizes = abs(pivots);
  const Value units = is_complex(pivots.dtype())
                          ? select(equal(sizes, 0), 0, pivots / convert(sizes, pivots.dtype()))
                          : sign(pivots);
  const Value unit = reduce(Combiner::Product, units, {1});
  // The change of the logarithm of the determinant.
  const Value change = sum_over(transpose(elimination.solution(), 1, 2) * squares.value, {1, 2});
  const Value turned =
      is_complex(unit.dtype())
          ? surrogate(unit, unit * make_complex(like(imag(change), 0), imag(change)))
          : unit;
  const Tensor direction = call.scope().make(reshape(turned, squares.batch));
  call.also_saved.push_back(direction);
  return {direction, call.scope().make(reshape(surrogate(sum_over(log(sizes), {1}), real(change)),
                                               squares.batch))};
}

/// It reads one triangle, but its gradient is that of a Hermitian matrix.
Tensor lower_cholesky(Call& call) {
  Squares squares(call.tensor("self"));
  const bool is_upper = call.flag("upper");
  const Value given = squares.value;
  Value rest = detach(is_upper ? adjoint(given) : given);
  Values columns;
  for (int step = 0; step < squares.order; ++step) {
    const Value pivot = real(entry(rest, step, step));
    call.scope().stager.check(~(pivot > 0), "a matrix is not positive definite");
    const Value below = slice(rest, {2, step}, 1);
    const Value root = spread(convert(sqrt(pivot), rest.dtype()), below);
    const Value number = slice(squares.row_numbers(), {2, 0}, 1);
    columns.push_back(select(number > step, below / root, select(equal(number, step), root, 0)));
    rest = rest - (spread(columns.back(), rest) * spread(adjoint(columns.back()), rest));
  }
  const Value factor = squares.value = concat(columns, 2);
  const Value inverse = Elimination(squares, squares.identity()).solution();
  const Value middle = matmul(matmul(inverse, given), adjoint(inverse));
  const Value lower =
      select(squares.row_numbers() > squares.column_numbers(), (middle + adjoint(middle)) * 0.5,
             select(equal(squares.row_numbers(), squares.column_numbers()), middle * 0.5, 0));
  const Value result = surrogate(factor, matmul(factor, lower));
  return by_columns(call, is_upper ? adjoint(result) : result, squares.tensor.sizes());
}

constexpr Lowering table[] = {
    {"linalg.inv", "A", lower_inv, "result"},
    {"linalg.solve", "A B * left", lower_solve, "A result"},
    {"linalg.solve_triangular", "self B * upper left unitriangular", lower_solve_triangular,
     "self result"},
    {"linalg.det", "A", lower_det, "A result"},
    {"linalg.slogdet", "A", lower_slogdet, "A"},
    {"linalg.cholesky", "self * upper", lower_cholesky, "result"},
};

}  // namespace

std::span<const Lowering> linear_algebra_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
