#include "backends/compiler/lowerings/indexing.h"

#include "backends/compiler/ir/arithmetic.h"
#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/promotion.h"
#include "backends/compiler/lowerings/shapes.h"

namespace conformance::compiler::frontend {
namespace {

Value as_indices(Value given) {
  require(given.dtype() == DType::Int64 || given.dtype() == DType::Int32, "indices cannot be {}",
          given.dtype());
  return convert(given, DType::Int64);
}

/// The leading part of `value` that has `sizes`, but for all of the axis `whole`.
Value leading_part(Guards& guards, Value value, const Sizes& sizes, std::optional<int> whole) {
  require(value.rank() == std::ssize(sizes), "its index must have {} dimensions", value.rank());
  for (int axis = 0; axis < value.rank(); ++axis) {
    if (axis == whole) continue;
    require(!guards.less(value.sizes()[axis], sizes[axis]),
            "its index is too large in dimension {}", axis);
    value = slice(value, {axis}, sizes[axis]);
  }
  return value;
}

/// `base` with `part` at its start.
Value with_leading_part(Value base, Value part, int axis = 0) {
  if (axis == base.rank()) return part;
  return embed(base, with_leading_part(slice(base, {axis}, part.sizes()[axis]), part, axis + 1),
               {axis});
}

Tensor lower_gather(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor index = call.tensor("index");
  const int axis = wrap_axis(call.integer("dim"), self.rank());
  if (index.layout().is_empty())
    return call.scope().make(call.builder().constant({self.dtype(), index.sizes()}, 0));
  const Value given = at_least_1d(index.value());
  const Value values = leading_part(call.guards(), at_least_1d(self.value()), given.sizes(), axis);
  const Value indices = checked_indices(call, given, values.sizes()[axis], false);
  return call.scope().make(reshape(gather(values, indices, axis), index.sizes()));
}

template <Value (*Scatter)(Value, Value, Value, int)>
Tensor lower_scatter(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor index = call.tensor("index");
  const Tensor source = call.operand(call.has("value") ? "value" : "src");
  const int axis = wrap_axis(call.integer("dim"), self.rank());
  require(source.is_number() || source.dtype() == self.dtype(), "its source must be {}",
          self.dtype());
  if (index.layout().is_empty()) return call.scope().make(self.value());
  require_fit(source, self.dtype());
  const Value given = at_least_1d(index.value());
  const Value base = at_least_1d(self.value());
  const Value part = leading_part(call.guards(), base, given.sizes(), axis);
  const Value values =
      source.is_number()
          ? broadcast(convert(source.value(), self.dtype()), given.sizes())
          : leading_part(call.guards(), at_least_1d(source.value()), given.sizes(), {});
  const Value indices = checked_indices(call, given, part.sizes()[axis], false);
  return call.scope().make(
      reshape(with_leading_part(base, Scatter(part, indices, values, axis)), self.sizes()));
}

Tensor lower_scatter_reduce(Call& call) {
  const auto reduction = call.get<std::string>("reduce", "");
  const Tensor self = call.tensor("self");
  const Tensor index = call.tensor("index");
  const Tensor source = call.tensor("src");
  lower_only_if((reduction == "sum" || reduction == "mean") && is_floating(self.dtype()) &&
                    !is_half_width(self.dtype()) && source.dtype() == self.dtype() &&
                    !index.layout().is_empty() && source.sizes() == index.sizes(),
                "it is no sum or mean of floats");
  const int axis = wrap_axis(call.integer("dim"), self.rank());
  const Value given = at_least_1d(index.value());
  const Value base = at_least_1d(self.value());
  const Value part = leading_part(call.guards(), base, given.sizes(), axis);
  const Value indices = checked_indices(call, given, part.sizes()[axis], false);
  const Value terms = at_least_1d(source.value());
  const Value hits = scatter_add(like(part, 0), indices, like(terms, 1), axis);
  const bool includes_self = call.flag("include_self", true);
  Value sums = scatter_add(includes_self ? part : select(hits > 0, 0, part), indices, terms, axis);
  if (reduction == "mean") sums = sums / (includes_self ? hits + 1 : maximum(hits, like(hits, 1)));
  return call.scope().make(reshape(with_leading_part(base, sums), self.sizes()));
}

Tensor lower_index_select(Call& call) {
  const Tensor self = call.tensor("self");
  const int axis = wrap_axis(call.integer("dim"), self.rank());
  const Value values = at_least_1d(self.value());
  const Value chosen = gather(values, indices_along(call, values, axis), axis);
  if (self.rank() > 0) return call.scope().make(chosen);
  require(chosen.sizes()[0] == 1, "a 0-dim tensor takes one index");
  return call.scope().make(reshape(chosen, {}));
}

Tensor lower_index_add(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor source = call.tensor("source");
  const int axis = wrap_axis(call.integer("dim"), self.rank());
  const Value base = at_least_1d(self.value());
  // With no slices to add, eager checks neither the range of the indices nor `alpha`.
  const bool is_idle = self.rank() > 1 && (self.layout().is_empty() || source.layout().is_empty());
  const Value indices = indices_along(call, base, axis, !is_idle);
  Value added = at_least_1d(source.value());
  require(source.dtype() == self.dtype() && source.rank() == self.rank() &&
              call.guards().unify(added.sizes(), indices.sizes()),
          "its source must be {}", Type{self.dtype(), indices.sizes()});
  if (is_idle) return call.scope().make(self.value());
  if (call.has("alpha")) {
    require_fit(call.number("alpha"), self.dtype());
    added = added * filled(added.type(), call.number("alpha"));
  }
  return call.scope().make(reshape(scatter_add(base, indices, added, axis), self.sizes()));
}

constexpr Lowering table[] = {
    {"gather", "self dim index", lower_gather, "self index"},
    {"scatter", "self dim index src * value", lower_scatter<scatter>, "index"},
    {"scatter_add", "self dim index src", lower_scatter<scatter_add>, "index:src"},
    {"scatter_reduce", "self dim index src reduce * include_self", lower_scatter_reduce,
     "self index src result"},
    {"index_select", "self dim index", lower_index_select, "index"},
    {"index_add", "self dim index source * alpha", lower_index_add, "index:source source:source"},
};

}  // namespace

Value checked_indices(const Call& call, Value given, const Size& size, bool wraps) {
  Value indices = as_indices(given);
  require(size != 0 || product(given.sizes()) == 0, "an index is out of range for size 0");
  const Value end = call.builder().size_of(indices.sizes(), size);
  if (wraps) indices = select(indices < 0, indices + end, indices);
  const Value outside = (indices < 0) | (indices >= end);
  call.scope().stager.check(outside, "an index is out of range");
  return select(outside, 0, indices);
}

Value indices_along(const Call& call, Value values, int axis, bool checks_range) {
  const Tensor index = call.tensor("index");
  require(index.rank() <= 1, "its index must be a vector");
  Sizes sizes = values.sizes();
  Sizes upright(sizes.size(), 1);
  upright[axis] = sizes[axis] = product(index.sizes());
  const Value indices = checks_range
                            ? checked_indices(call, index.value(), values.sizes()[axis], false)
                            : as_indices(index.value());
  return broadcast(reshape(indices, upright), sizes);
}

std::span<const Lowering> indexing_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
