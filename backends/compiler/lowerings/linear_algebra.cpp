#include <algorithm>
#include <bit>

#include <fmt/ranges.h>

#include "backends/compiler/lowerings/factorizations.h"
#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/reduction.h"

namespace conformance::compiler::frontend {
namespace {

/// Square matrices, as [batch, n, n].
struct Squares {
  explicit Squares(Tensor given) : tensor(given) {
    require(
        given.rank() >= 2 && given.guards().unify(given.sizes().end()[-1], given.sizes().end()[-2]),
        "it takes square matrices");
    order = given.guards().fix(given.sizes().back());
    lower_only_if(
        !given.layout().is_empty() && is_inexact(given.dtype()) && !is_half_width(given.dtype()),
        "its matrices are empty, or not of LAPACK's dtypes");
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

/// LAPACK's matrices lie by columns.
Tensor by_columns(const Call& call, Value matrices, const Sizes& sizes) {
  Axes order = all_axes(static_cast<int>(sizes.size()));
  std::ranges::reverse(order);
  std::swap(order[0], order[1]);
  return call.scope().make(reshape(matrices, sizes), packed_strides(sizes, order));
}

Elimination eliminate_beside(const Squares& squares, Value right) {
  return eliminate(concat({squares.value, right}, 2));
}

Value inverse_of(const Squares& squares) {
  return substitute(eliminate_beside(squares, squares.identity()).rows);
}

Value solved(const Call& call, const Squares& squares, Value right) {
  const auto [rows, pivots] = eliminate_beside(squares, right);
  call.scope().stager.check(equal(pivots, 0), "a matrix is singular");
  const Value solution = substitute(rows);
  return surrogate(solution, matmul(inverse_of(squares), right - matmul(squares.value, solution)));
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
                    !right.layout().is_empty() && !squares.tensor.layout().has_conj_or_neg() &&
                    !right.layout().has_conj_or_neg() &&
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
    return turned(substitute(concat({turned(turned(triangle, 1), 2), turned(sides, 1)}, 2)), 1);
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
  Value determinant = reduce(Combiner::Product, eliminate(squares.value).pivots, {1});
  if (call.is_recorded()) {
    determinant = surrogate(determinant,
                            expanded_determinant(squares.value, static_cast<int>(squares.order)));
  }
  return call.scope().make(reshape(determinant, squares.batch));
}

Tensors lower_slogdet(Call& call) {
  const Squares squares(call.tensor("A"));
  const Value pivots = eliminate(squares.value).pivots;
  const Value sizes = abs(pivots);
  const Value units = is_complex(pivots.dtype())
                          ? select(equal(sizes, 0), 0, pivots / convert(sizes, pivots.dtype()))
                          : sign(pivots);
  const Value unit = reduce(Combiner::Product, units, {1});
  // The change of the logarithm of the determinant.
  const Value change = sum_over(transpose(inverse_of(squares), 1, 2) * squares.value, {1, 2});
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
  const Value factor = squares.value = cholesky(is_upper ? adjoint(given) : given);
  const Value last = real(entry(factor, squares.order - 1, squares.order - 1));
  call.scope().stager.check(is_nan(last), "a matrix is not positive definite");
  const Value inverse = inverse_of(squares);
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
