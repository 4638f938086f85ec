#include <fmt/ranges.h>

#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/pointwise.h"
#include "backends/compiler/lowerings/reduction.h"

namespace conformance::compiler::frontend {
namespace {

using enum Combiner;

/// The position of the first extreme or NaN among the reduced elements, in row-major order.
Value position_of(Combiner extreme, const Reduction& reduction) {
  const Value x = widened(reduction.self.value());
  require(!is_complex(x.dtype()), "complex numbers have no order");
  reduction.require_elements();
  Builder& builder = x.builder();
  Value position = builder.constant({DType::Int64, x.sizes()}, 0);
  for (const int axis : reduction.axes) {
    position =
        (position * builder.size_of(x.sizes(), x.sizes()[axis])) + builder.iota(x.sizes(), axis);
  }
  const Value wins = equal(x, reduction.spread(reduce(extreme, x, reduction.axes))) | is_nan(x);
  return reduce(Min, select(wins, position, builder.size_of(x.sizes(), reduction.count())),
                reduction.axes);
}

template <Combiner Extreme>
Tensor lower_position(Call& call) {
  const Reduction reduction(call);
  require(reduction.self.dtype() != DType::Bool, "it does not take bool");
  return reduction.result(position_of(Extreme, reduction), DType::Int64);
}

/// The elements at `positions` along the reduction's one axis, and those positions.
Tensors chosen(Call& call, const Reduction& reduction, Value positions) {
  const Value x = reduction.self.value();
  const Tensor indices = reduction.result(positions, DType::Int64);
  call.saves = "";
  call.also_saved.push_back(indices);
  return {reduction.result(x.rank() == 0 ? x : gather(x, positions, reduction.axes[0]), x.dtype()),
          indices};
}

/// `value` of all the elements, whose gradient those that are equal to it share.
Tensor shared_among_ties(const Reduction& reduction, Value value) {
  const Value x = widened(reduction.self.value());
  if (!is_inexact(x.dtype())) return reduction.result(value, x.dtype());
  const Value ties = equal(x, reduction.spread(value)) | is_nan(x);
  const Value count = sum_over(convert(ties, x.dtype()), reduction.axes);
  return reduction.result(
      surrogate(value, sum_over(select(ties, x, 0), reduction.axes) / detach(count)),
      reduction.self.dtype());
}

template <Combiner Extreme>
Tensors lower_extreme(Call& call) {
  if (call.is_tensor("dim")) {
    call.saves = "self dim";
    const Pointwise in({call.tensor("self"), call.tensor("dim")});
    in.require_real();
    return {in.result((Extreme == Max ? maximum : minimum)(in[0], in[1]))};
  }
  const Reduction reduction(call);
  const Value positions = position_of(Extreme, reduction);
  if (call.has("dim")) return chosen(call, reduction, positions);
  return {shared_among_ties(reduction,
                            reduce(Extreme, widened(reduction.self.value()), reduction.axes))};
}

Tensors lower_aminmax(Call& call) {
  const Reduction reduction(call);
  const Value x = widened(reduction.self.value());
  require(!is_complex(x.dtype()), "complex numbers have no order");
  reduction.require_elements();
  Tensors results;
  for (const Combiner extreme : {Min, Max}) {
    const Value value = reduce(extreme, x, reduction.axes);
    results.push_back(call.has("dim") ? reduction.result(value, reduction.self.dtype())
                                      : shared_among_ties(reduction, value));
  }
  call.also_saved = results;
  return results;
}

/// Of equal elements the last counts.
template <Combiner Extreme>
Tensors lower_running_extreme(Call& call) {
  const Tensor self = call.tensor("self");
  lower_only_if(!is_complex(self.dtype()), "complex numbers have no order");
  const int axis = wrap_axis(call.integer("dim"), self.rank());
  const Value x = at_least_1d(self.value());
  const Value wins = equal(widened(x), scan(Extreme, widened(x), axis)) | is_nan(widened(x));
  const Value positions = scan(Max, select(wins, call.builder().iota(x.sizes(), axis), 0), axis);
  const Tensor indices = call.scope().make(reshape(positions, self.sizes()));
  call.also_saved.push_back(indices);
  return {call.scope().make(reshape(gather(x, positions, axis), self.sizes())), indices};
}

Value order_along(Value values, int axis, bool descending) {
  require(!is_complex(values.dtype()), "complex numbers have no order");
  const int last = values.rank() - 1;
  const Value keys = values.dtype() == DType::Bool ? convert(values, DType::UInt8) : values;
  const Direction direction = descending ? Direction::Backward : Direction::Forward;
  return transpose(argsort(transpose(keys, axis, last), direction), axis, last);
}

Tensors lower_sort(Call& call) {
  const Tensor self = call.tensor("self");
  const int axis = wrap_axis(call.integer("dim", -1), self.rank());
  const Value values = at_least_1d(self.value());
  const Value order = order_along(values, axis, call.flag("descending"));
  call.also_saved.push_back(make_like(self, reshape(order, self.sizes())));
  return {make_like(self, reshape(gather(values, order, axis), self.sizes())), call.also_saved[0]};
}

Tensor lower_argsort(Call& call) { return lower_sort(call)[1]; }

Tensor rankable(const Call& call) {
  const Tensor self = call.tensor("self");
  lower_only_if(self.rank() > 0 && !self.layout().is_empty() && self.dtype() != DType::Bool,
                "its operand is 0-dim, empty or bool");
  return self;
}

Tensors lower_topk(Call& call) {
  const Tensor self = rankable(call);
  const int axis = wrap_axis(call.integer("dim", -1), self.rank());
  const std::int64_t count = call.integer("k");
  require(count >= 0 && !call.guards().less(self.sizes()[axis], count), "k is out of range");
  const Value order =
      slice(order_along(self.value(), axis, call.flag("largest", true)), {axis}, count);
  call.also_saved.push_back(call.scope().make(order));
  return {call.scope().make(gather(self.value(), order, axis)), call.also_saved[0]};
}

Tensors lower_kthvalue(Call& call) {
  const Tensor self = rankable(call);
  Reduction reduction(call);
  const int axis = wrap_axis(call.integer("dim", -1), self.rank());
  reduction.axes = {axis};
  const std::int64_t rank = call.integer("k");
  require(rank >= 1 && !call.guards().less(self.sizes()[axis], rank), "k is out of range");
  return chosen(call, reduction,
                slice(order_along(self.value(), axis, false), {axis, rank - 1}, 1));
}

/// The lower of two in the middle, or the first NaN.
Tensors lower_median(Call& call) {
  const Tensor self = rankable(call);
  const Reduction reduction(call);
  const bool is_whole = !call.has("dim");
  const int axis = is_whole ? 0 : reduction.axes[0];
  const Value x = is_whole ? reshape(self.value(), {reduction.count()}) : self.value();
  const Size middle = call.guards().divide(reduction.count() - 1, 2);
  const Value end = call.builder().size_of(x.sizes(), reduction.count());
  const Value nan_at =
      reduce(Min, select(is_nan(widened(x)), call.builder().iota(x.sizes(), axis), end), {axis});
  const Value positions = select(nan_at < call.builder().size_of(nan_at.sizes(), reduction.count()),
                                 nan_at, slice(order_along(x, axis, false), {axis, middle}, 1));
  if (!is_whole) return chosen(call, reduction, positions);
  return {shared_among_ties(reduction,
                            reshape(widened(gather(x, positions, 0)), Sizes(self.rank(), 1)))};
}

constexpr Lowering table[] = {
    {"argmax", "self dim keepdim", lower_position<Max>},
    {"argmin", "self dim keepdim", lower_position<Min>},
    {"max", "self dim keepdim", lower_extreme<Max>, "self result"},
    {"min", "self dim keepdim", lower_extreme<Min>, "self result"},
    {"aminmax", "self * dim keepdim", lower_aminmax, "self"},
    {"cummax", "self dim", lower_running_extreme<Max>, "self"},
    {"cummin", "self dim", lower_running_extreme<Min>, "self"},
    {"sort", "self dim descending * stable", lower_sort},
    {"argsort", "self dim descending * stable", lower_argsort},
    {"topk", "self k dim largest sorted", lower_topk},
    {"kthvalue", "self k dim keepdim", lower_kthvalue},
    {"median", "self dim keepdim", lower_median, "self result"},
};

}  // namespace

std::span<const Lowering> ranking_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
