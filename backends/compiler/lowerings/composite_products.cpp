#include <algorithm>

#include <fmt/ranges.h>

#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/pointwise.h"
#include "backends/compiler/lowerings/reduction.h"

namespace conformance::compiler::frontend {
namespace {

Tensor contracted(const Call& call, Tensor left, Tensor right, const Axes& left_axes,
                  const Axes& right_axes) {
  require(left.dtype() == right.dtype() && left_axes.size() == right_axes.size(),
          "its operands do not match");
  const auto summed_along = [&](Tensor tensor, int axis) {
    return call("sum", tensor, axis, true, named("dtype", tensor.dtype()));
  };
  for (std::size_t index = 0; index < left_axes.size(); ++index) {
    const int left_axis = left_axes[index];
    const int right_axis = right_axes[index];
    // Against a size of 1, eager sums the other factor first, and so does not save it.
    if (right.sizes()[right_axis] == 1) {
      left = summed_along(left, left_axis);
    } else if (left.sizes()[left_axis] == 1) {
      right = summed_along(right, right_axis);
    }
    lower_only_if(call.guards().unify(left.sizes()[left_axis], right.sizes()[right_axis]),
                  "the sizes that it sums over differ");
  }
  const auto as_matrix = [&](Tensor tensor, const Axes& summed, bool is_left) {
    Axes order = all_axes(tensor.rank());
    std::erase_if(order, [&](int axis) { return std::ranges::count(summed, axis) > 0; });
    Sizes sizes{count_over(tensor.sizes(), order)};
    order.insert(is_left ? order.end() : order.begin(), summed.begin(), summed.end());
    sizes.insert(is_left ? sizes.end() : sizes.begin(), count_over(tensor.sizes(), summed));
    return call("reshape", permuted(tensor, order), sizes);
  };
  Sizes sizes = without_axes(left.sizes(), left_axes);
  std::ranges::copy(without_axes(right.sizes(), right_axes), std::back_inserter(sizes));
  const Tensor rows = as_matrix(left, left_axes, true);
  const Tensor columns = as_matrix(right, right_axes, false);
  // Autocast leaves a dot product alone.
  const Tensor sums = product(sizes) == 1 ? call("dot", squeezed(rows, {0}), squeezed(columns, {1}))
                                          : call("mm", rows, columns);
  return call("reshape", sums, sizes);
}

Tensor lower_tensordot(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor other = call.tensor("other");
  return contracted(call, self, other, wrap_axes(call.integers("dims_self"), self.rank()),
                    wrap_axes(call.integers("dims_other"), other.rank()));
}

Tensor lower_inner(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor other = call.tensor("other");
  if (self.rank() == 0 || other.rank() == 0) return call("mul", self, other);
  require(call.guards().unify(self.sizes().back(), other.sizes().back()), "its last sizes differ");
  return contracted(call, self, other, {self.rank() - 1}, {other.rank() - 1});
}

/// Eager saves views that do not share their bases' versions, so no write makes its backward raise.
Tensor lower_kron(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor other = call.tensor("other");
  Sizes outer;
  Sizes inner;
  Sizes merged;
  for (int axis = -std::max(self.rank(), other.rank()); axis < 0; ++axis) {
    const auto size_in = [&](Tensor tensor) {
      return -axis > tensor.rank() ? 1 : tensor.sizes().end()[axis];
    };
    outer.insert(outer.end(), {size_in(self), 1});
    inner.insert(inner.end(), {1, size_in(other)});
    merged.push_back(size_in(self) * size_in(other));
  }
  // Eager saves aliases whose versions no write changes, so only an inference tensor is refused.
  if (self->is_inference && other.requires_grad()) call.also_saved.push_back(self);
  if (other->is_inference && self.requires_grad()) call.also_saved.push_back(other);
  const Pointwise in({reshaped(self, outer), reshaped(other, inner)});
  const Tensor products = in.result(in[0] * in.unrounded(1));
  require(view_strides(call.guards(), products.layout(), merged).has_value(),
          "eager cannot view the product of operands in these layouts");
  return reshaped(products, merged);
}

Tensor lower_vecdot(Call& call) {
  const Tensor x = call.tensor("x");
  const Tensor y = call.tensor("y");
  require(is_inexact(x.dtype()) && x.dtype() == y.dtype(),
          "it needs one floating or complex dtype");
  if (x.rank() == 1 && y.rank() == 1) return call("vdot", x, y);
  return call("sum", call("mul", conjugated(x), y), call.given("dim", -1));
}

Tensor lower_matrix_power(Call& call) {
  Tensor square = call.tensor("self");
  std::int64_t power = call.integer("n");
  require(
      square.rank() >= 2 && call.guards().unify(square.sizes().end()[-1], square.sizes().end()[-2]),
      "it takes square matrices");
  lower_only_if(power > -(1 << 20) && power < 1 << 20, "its power is huge");
  if (power == 0) {
    const Value columns = call.builder().iota(square.sizes(), square.rank() - 1);
    const Value identity = equal(columns, call.builder().iota(square.sizes(), square.rank() - 2));
    return call("copy_", call("clone", square, named("memory_format", MemoryFormat::Contiguous)),
                call.scope().make(identity));
  }
  if (power < 0) square = call("linalg.inv", square);
  if (power == -1) return square;
  power = std::abs(power);
  if (power == 1) return call("clone", square, named("memory_format", MemoryFormat::Contiguous));
  if (power == 3) return call("matmul", call("matmul", square, square), square);
  Tensor result;
  for (std::int64_t rest = power; rest > 0; rest /= 2) {
    if (rest < power) square = call("matmul", square, square);
    if (rest % 2 == 1) result = result ? call("matmul", result, square) : square;
  }
  return result;
}

Tensor lower_tensorinv(Call& call) {
  const Tensor self = call.tensor("self");
  const std::int64_t count = call.integer("ind", 2);
  lower_only_if(0 < count && count <= self.rank(), "it splits the axes at an end");
  Sizes sizes = self.sizes();
  const Size order = product(Sizes(sizes.begin(), sizes.begin() + count));
  require(call.guards().unify(order, product(Sizes(sizes.begin() + count, sizes.end()))),
          "the two groups of axes must have as many elements");
  std::ranges::rotate(sizes, sizes.begin() + count);
  return call("reshape", call("linalg.inv", call("reshape", self, Sizes{order, order})), sizes);
}

Tensor lower_vander(Call& call) {
  const Tensor x = call.tensor("x");
  lower_only_if(x.rank() > 0 && !is_half_width(x.dtype()) && x.dtype() != DType::Bool,
                "its operand is unusual");
  Sizes sizes = x.sizes();
  sizes.push_back(call.size("N", sizes.back()) - 1);
  require(call.guards().less(0, sizes.back()), "it needs at least two powers");
  const Tensor powers = call("cumprod", call("expand", unsqueezed(x, x.rank()), sizes), -1);
  sizes.back() = 1;
  return call("cat", Tensors{call("new_ones", powers, sizes), powers}, -1);
}

constexpr Lowering table[] = {
    {"linalg.vander", "x * N", lower_vander, composite},
    {"tensordot", "self other dims_self dims_other", lower_tensordot, composite},
    {"inner", "self other", lower_inner, composite},
    {"kron", "self other", lower_kron},
    {"linalg.vecdot", "x y * dim", lower_vecdot, composite},
    {"linalg.tensorinv", "self ind", lower_tensorinv, composite},
    {"linalg.matrix_power", "self n", lower_matrix_power, composite},
};

}  // namespace

std::span<const Lowering> composite_product_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
