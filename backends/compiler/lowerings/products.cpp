#include "backends/compiler/lowerings/products.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/pointwise.h"
#include "backends/compiler/lowerings/reduction.h"
#include "backends/compiler/lowerings/shapes.h"

namespace conformance::compiler::frontend {
namespace {

Sizes joined(Sizes first, const Sizes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// [B, M, K] by [B, K, N]. Libraries have no integers, and a dot product is better fused.
Value batched_product(Value left, Value right) {
  const auto [batch, rows, inner] = std::array{left.sizes()[0], left.sizes()[1], left.sizes()[2]};
  const Size& columns = right.sizes()[2];
  if (is_inexact(left.dtype()) && (rows != 1 || columns != 1)) return matmul(left, right);
  const Sizes all{batch, rows, inner, columns};
  const Value terms = broadcast(reshape(left, {batch, rows, inner, 1}), all) *
                      broadcast(reshape(right, {batch, 1, inner, columns}), all);
  return reshape(sum_over(terms, {2}), {batch, rows, columns});
}

Sizes batch_of(const Sizes& sizes) {
  return {sizes.begin(), sizes.end() - std::min<std::ptrdiff_t>(std::ssize(sizes), 2)};
}

/// Eager reshapes the factors of a matmul for `mm` or `bmm`, and saves a copy if that makes one.
void save_factors(Call& call, Tensor left, Tensor right) {
  if (right.requires_grad() &&
      is_read_in_place(call.guards(), left.layout(), right.sizes(), true)) {
    call.also_saved.push_back(left);
  }
  if (left.requires_grad() &&
      is_read_in_place(call.guards(), right.layout(), left.sizes(), false)) {
    call.also_saved.push_back(right);
  }
}

Tensor product_of(const Call& call, Tensor left, Tensor right) {
  return call.scope().make(
      convert(matrix_product(call.guards(), left.value(), right.value()), left.dtype()));
}

Tensor ranked(const Call& call, std::string_view name, int rank) {
  const Tensor tensor = call.tensor(name);
  require(tensor.rank() == rank, "{} must have {} dimensions, not {}", name, rank, tensor.rank());
  return tensor;
}

Tensor lower_mm(Call& call) {
  return product_of(call, ranked(call, "self", 2), ranked(call, "mat2", 2));
}
Tensor lower_mv(Call& call) {
  return product_of(call, ranked(call, "self", 2), ranked(call, "vec", 1));
}
Tensor lower_dot(Call& call) {
  return product_of(call, ranked(call, "self", 1), ranked(call, "tensor", 1));
}

Tensor lower_vdot(Call& call) {
  return product_of(call, conjugated(ranked(call, "self", 1)), ranked(call, "other", 1));
}

Tensor lower_bmm(Call& call) {
  const Tensor left = ranked(call, "self", 3);
  const Tensor right = ranked(call, "mat2", 3);
  require(call.guards().unify(left.sizes()[0], right.sizes()[0]), "its batches differ in size");
  return product_of(call, left, right);
}

Tensor lower_matmul(Call& call) {
  const Tensor left = call.tensor("self");
  const Tensor right = call.tensor("other");
  const Tensor result = product_of(call, left, right);
  save_factors(call, left, right);
  if (left.rank() != 2 || right.rank() <= 2 || !left.requires_grad()) return result;
  // Here eager computes the transpose, and copies it back only if that is not contiguous.
  const Sizes& sizes = result.sizes();
  Axes order = all_axes(result.rank());
  std::ranges::reverse(order);
  std::swap(order[0], order[1]);
  if (sizes[order[0]] != 1 && sizes[order[1]] != 1) return result;
  return call.scope().make(result.value(), packed_strides(sizes, order));
}

Tensor lower_outer(Call& call) {
  const Pointwise in({unsqueezed(ranked(call, "self", 1), 1), ranked(call, "vec2", 1)});
  return in.result(in[0] * in[1]);
}

/// A factor of zero leaves the term out, with its NaNs.
Value scaled_term(const Call& call, std::string_view name, Value term) {
  if (!call.has(name)) return term;
  const Tensor factor = call.number(name);
  require_fit(factor, term.dtype());
  if (call.guards().test(*factor->number, "is not zero", &Scalar::to_bool))
    return term * filled(term.type(), factor);
  return like(term, 0);
}

/// `beta * self + alpha * matrix`, for a product of factors of `dtype`.
Tensor added_to_self(const Call& call, Value matrix, DType dtype) {
  const Tensor self = call.tensor("self");
  require(self.dtype() == dtype, "{} does not match {}", self.dtype(), dtype);
  const Value addend = broadcast_to(call.guards(), widened(self.value()), matrix.sizes());
  return call.scope().make(
      convert(scaled_term(call, "beta", addend) + scaled_term(call, "alpha", matrix), dtype));
}

/// Eager converts `beta` and `alpha` in its kernels, some of which it skips for an empty operand.
void lower_only_if_factors_apply(const Call& call, Tensor left, Tensor right) {
  const bool is_empty = left.layout().is_empty() || right.layout().is_empty();
  lower_only_if(!is_empty || (!call.has("beta") && !call.has("alpha")),
                "it scales a product of an empty operand");
}

Tensor add_product(const Call& call, Tensor left, Tensor right) {
  lower_only_if_factors_apply(call, left, right);
  return added_to_self(call, matrix_product(call.guards(), left.value(), right.value()),
                       left.dtype());
}

Tensor lower_addmm(Call& call) {
  return add_product(call, ranked(call, "mat1", 2), ranked(call, "mat2", 2));
}

/// The kernels for vectors take their factors in the tensors' own dtype.
void require_factors_fit(const Call& call) {
  for (const std::string_view name : {"beta", "alpha"})
    require_fit(call.number(name, 1), call.tensor("self").dtype());
}

Tensor lower_addmv(Call& call) {
  lower_only_if(!call.tensor("mat").layout().is_empty(), "its matrix is empty");
  require_factors_fit(call);
  return add_product(call, ranked(call, "mat", 2), ranked(call, "vec", 1));
}

template <bool Summed>
Tensor lower_add_batches(Call& call) {
  const Tensor left = ranked(call, "batch1", 3);
  const Tensor right = ranked(call, "batch2", 3);
  require(call.guards().unify(left.sizes()[0], right.sizes()[0]), "its batches differ in size");
  if (!Summed) return add_product(call, left, right);
  lower_only_if_factors_apply(call, left, right);
  const Value sum = sum_over(matrix_product(call.guards(), left.value(), right.value()), {0});
  return added_to_self(call, reshape(sum, without_axes(sum.sizes(), {0})), left.dtype());
}

Tensor lower_addr(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor column = unsqueezed(ranked(call, "vec1", 1), 1);
  const Tensor row = unsqueezed(ranked(call, "vec2", 1), 0);
  const Tensor start = call("expand", self, Sizes{column.sizes()[0], row.sizes()[1]});
  const Pointwise in({start, column, row});
  lower_only_if(in.dtype() != DType::Bool && in.dtype() == self.dtype() &&
                    in.dtype() == column.dtype() && in.dtype() == row.dtype(),
                "its dtypes are mixed or bool");
  for (const std::string_view name : {"beta", "alpha"}) {
    const Category kind = category_of(call.number(name, 1).dtype());
    require(kind != Category::Bool && kind <= category_of(in.dtype()), "its {} does not suit {}",
            name, in.dtype());
  }
  require_factors_fit(call);
  return in.result(scaled_term(call, "beta", in[0]) +
                   (in.coefficient(call.number("alpha", 1)) * in[1] * in[2]));
}

Tensor lower_cross(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor other = call.tensor("other");
  require(self.rank() == other.rank() && self.rank() > 0 && self.dtype() == other.dtype(),
          "its operands need one rank and dtype");
  const int axis = wrap_axis(call.integer("dim", -1), self.rank());
  require(call.guards().unify(self.sizes()[axis], 3) && call.guards().unify(other.sizes()[axis], 3),
          "it takes vectors of 3 elements");
  const Pointwise in({self, other});
  in.require_numeric();
  const auto term = [&](int left, int right) {
    return slice(in[0], {axis, left}, 1) * slice(in[1], {axis, right}, 1);
  };
  const Value parts =
      concat({term(1, 2) - term(2, 1), term(2, 0) - term(0, 2), term(0, 1) - term(1, 0)}, axis);
  return call.scope().make(convert(parts, self.dtype()));
}

Tensor lower_linear(Call& call) {
  const Tensor input = call.tensor("input");
  const Tensor weight = call.tensor("weight");
  require(weight.rank() == 1 || weight.rank() == 2, "its weight must have 1 or 2 dimensions");
  Value result =
      matrix_product(call.guards(), input.value(), transpose(weight.value(), 0, weight.rank() - 1));
  save_factors(call, input, transposed(weight, 0, weight.rank() - 1));
  if (call.has("bias")) {
    if (call.tensor("bias").dtype() != input.dtype())
      throw NotLowered("its bias has another dtype");
    result =
        result + broadcast_to(call.guards(), widened(call.tensor("bias").value()), result.sizes());
  }
  return call.scope().make(convert(result, input.dtype()));
}

constexpr std::string_view of_batches = "batch1:batch2 batch2:batch1";

constexpr Lowering table[] = {
    {"mm", "self mat2", lower_mm, "self:mat2 mat2:self"},
    {"bmm", "self mat2", lower_bmm, "self:mat2 mat2:self"},
    {"mv", "self vec", lower_mv, "self:vec vec:self"},
    {"dot", "self tensor", lower_dot, "self:tensor tensor:self"},
    {"vdot", "self other", lower_vdot, "self:other other:self"},
    {"matmul", "self other", lower_matmul},
    {"outer", "self vec2", lower_outer, "self:vec2 vec2:self"},
    {"addmm", "self mat1 mat2 * beta alpha", lower_addmm, "mat1:mat2 mat2:mat1"},
    {"addmv", "self mat vec * beta alpha", lower_addmv, "mat:vec vec:mat"},
    {"addr", "self vec1 vec2 * beta alpha", lower_addr, "vec1:vec2 vec2:vec1"},
    {"baddbmm", "self batch1 batch2 * beta alpha", lower_add_batches<false>, of_batches},
    {"addbmm", "self batch1 batch2 * beta alpha", lower_add_batches<true>, of_batches},
    {"linalg.cross", "self other * dim", lower_cross, "self:other other:self"},
    {"linear", "input weight bias", lower_linear},
};

}  // namespace

Value matrix_product(Guards& guards, Value left, Value right) {
  require(left.rank() > 0 && right.rank() > 0, "its operands need at least one dimension");
  lower_only_if(left.dtype() != DType::Bool, "eager takes bool only if it is empty");
  require(left.dtype() == right.dtype(), "it cannot multiply {} by {}", left.dtype(),
          right.dtype());
  const Size& inner = left.sizes().back();
  require(guards.unify(inner, right.sizes()[std::max(right.rank() - 2, 0)]),
          "sizes {} and {} cannot be multiplied", left.sizes(), right.sizes());
  const Sizes rows = left.rank() > 1 ? Sizes{left.sizes()[left.rank() - 2]} : Sizes();
  const Sizes columns = right.rank() > 1 ? Sizes{right.sizes().back()} : Sizes();
  const Sizes batch = broadcast_sizes(guards, batch_of(left.sizes()), batch_of(right.sizes()));
  const Sizes result = joined(joined(batch, rows), columns);
  if (right.rank() <= 2) {
    // One large product is faster than a batch of small ones.
    return reshape(
        batched_product(reshape(widened(left), {1, product(batch) * product(rows), inner}),
                        reshape(widened(right), {1, inner, product(columns)})),
        result);
  }
  const auto batched = [&](Value value, const Sizes& matrix) {
    const Value repeated = broadcast(
        reshape(widened(value), joined(batch_of(value.sizes()), matrix)), joined(batch, matrix));
    return reshape(repeated, joined({product(batch)}, matrix));
  };
  return reshape(batched_product(batched(left, {product(rows), inner}),
                                 batched(right, {inner, product(columns)})),
                 result);
}

bool is_read_in_place(Guards& guards, Layout factor, const Sizes& other, bool is_left) {
  const int rank = factor.rank();
  if (rank <= 2) return true;
  // Eager takes a batch of one for a plain matrix, to spare its gradient a sum.
  const bool is_squeezed = rank == 3 && other.size() == 3 && other[0] == 1 && factor.sizes[0] != 1;
  if (other.size() <= 2 || is_squeezed) {
    if (!is_left) {
      std::swap(factor.sizes[rank - 2], factor.sizes[rank - 1]);
      std::swap(factor.strides[rank - 2], factor.strides[rank - 1]);
    }
    const Size rows = product(without_axes(factor.sizes, {rank - 1}));
    return view_strides(guards, factor, {rows, factor.sizes.back()}).has_value();
  }
  const Sizes batch = broadcast_sizes(guards, batch_of(factor.sizes), batch_of(other));
  const Sizes matrix{factor.sizes[rank - 2], factor.sizes[rank - 1]};
  for (int axis = 0; axis < rank; ++axis) {
    if (factor.sizes[axis] == 1) factor.strides[axis] = 0;
  }
  factor.sizes = joined(batch, matrix);
  factor.strides.insert(factor.strides.begin(), factor.rank() - rank, 0);
  return view_strides(guards, factor, joined({product(batch)}, matrix)).has_value();
}

std::span<const Lowering> product_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
