#include "backends/compiler/lowerings/indexing.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "backends/compiler/frontend/explain.h"
#include "backends/compiler/ir/arithmetic.h"
#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/promotion.h"
#include "backends/compiler/lowerings/selection.h"
#include "backends/compiler/lowerings/shapes.h"

namespace conformance::compiler::frontend {
namespace {

Value as_indices(Value given) {
  require(given.dtype() == DType::Int64 || given.dtype() == DType::Int32, "indices cannot be {}",
          given.dtype());
  return convert(given, DType::Int64);
}

bool is_empty(const Sizes& sizes) { return product(sizes) == 0; }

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

bool is_mask(Tensor index) {
  return index && (index.dtype() == DType::Bool || index.dtype() == DType::UInt8);
}

/// The indices, with each mask as the positions that it selects.
Tensors without_masks(const Call& call) {
  const Sizes& sizes = call.tensor("self").sizes();
  Tensors indices;
  for (const Tensor index : call.tensors("indices")) {
    if (!is_mask(index)) {
      indices.push_back(index);
      continue;
    }
    lower_only_if(index.rank() > 0 && indices.size() + index.rank() <= sizes.size(),
                  "its mask has no axis, or too many");
    const auto first = sizes.begin() + std::ssize(indices);
    require(call.guards().unify(index.sizes(), {first, first + index.rank()}),
            "its mask does not match");
    const Tensor positions = true_positions(call, index);
    for (int axis = 0; axis < index.rank(); ++axis)
      indices.push_back(squeezed(sliced(positions, {1, axis}, 1), {1}));
  }
  return indices;
}

/// NumPy's indexing by tensors, as one index into an array of [before, indexed, after].
class AdvancedIndex {
 public:
  explicit AdvancedIndex(const Call& call) : self_(call.tensor("self")) {
    const Tensors given = without_masks(call);
    Axes indexed;
    for (int axis = 0; axis < std::ssize(given); ++axis) {
      if (!given[axis]) continue;
      indexed.push_back(axis);
      indices_.push_back(given[axis]);
      index_sizes_ = broadcast_sizes(call.guards(), index_sizes_, given[axis].sizes());
    }
    if (indexed.empty()) throw NotLowered("it has no index");
    require(std::ssize(given) <= self_.rank(), "it has too many indices");

    // Indexed axes that are not adjacent move to the front.
    order_ = all_axes(self_.rank());
    const bool adjacent = indexed.back() - indexed.front() < std::ssize(indexed);
    if (!adjacent)
      std::ranges::stable_partition(
          order_, [&](int axis) { return std::ranges::count(indexed, axis) > 0; });
    first_ = adjacent ? indexed.front() : 0;
    arranged_ = permuted(self_, order_);

    const auto begin = arranged_.sizes().begin() + first_;
    const auto end = begin + std::ssize(indices_);
    grouped_ = {product({arranged_.sizes().begin(), begin}), product({begin, end}),
                product({end, arranged_.sizes().end()})};
    sizes_ = spliced(arranged_.sizes(), index_sizes_);
    const Sizes flat{grouped_[0], product(index_sizes_), grouped_[2]};
    positions_ = call.builder().constant({DType::Int64, flat}, 0);
    for (std::size_t index = 0; index < indices_.size(); ++index) {
      const Size& size = *(begin + static_cast<std::ptrdiff_t>(index));
      require(size != 0 || is_empty(index_sizes_), "an index is out of range for size 0");
      if (is_empty(flat)) continue;
      const Value checked =
          broadcast(checked_indices(call, indices_[index].value(), size, true), index_sizes_);
      positions_ = (positions_ * call.builder().size_of(flat, size)) +
                   broadcast(reshape(checked, {flat[1], 1}), flat);
    }
  }

  const Sizes& sizes() const { return sizes_; }

  Value read() const { return reshape(gather(grouped(), positions_, 1), sizes_); }

  Value write(Value values, bool accumulate) const {
    const Value written = (accumulate ? scatter_add : scatter)(
        grouped(), positions_, reshape(values, positions_.sizes()), 1);
    return permute(reshape(written, arranged_.sizes()), inverse(order_));
  }

  /// Eager iterates over the operand, with no stride on the indexed axes, and over the indices.
  Sizes result_strides() const {
    Guards& guards = self_.guards();
    const bool resolved = self_.layout().has_conj_or_neg();
    const Tensor source = resolved ? permuted(make_like(self_, self_.value()), order_) : arranged_;
    std::vector<Layout> layouts{
        {.sizes = sizes_, .strides = spliced(source.strides(), Sizes(index_sizes_.size()))}};
    for (const Tensor index : indices_) {
      Layout& layout = layouts.emplace_back(
          Layout{.sizes = index_sizes_, .strides = Sizes(index_sizes_.size())});
      const int added = layout.rank() - index.rank();
      for (int axis = 0; axis < index.rank(); ++axis) {
        if (index.sizes()[axis] == index_sizes_[added + axis])
          layout.strides[added + axis] = index.strides()[axis];
      }
      if (index.dtype() != DType::Int64) layout.strides = preserved_strides(guards, layout);
      const Sizes padded = spliced(Sizes(self_.rank(), 1), index_sizes_);
      layout.strides = view_strides(guards, layout, padded).value();
      layout.sizes = padded;
    }
    return elementwise_strides(guards, sizes_, layouts);
  }

 private:
  Value grouped() const { return reshape(arranged_.value(), grouped_); }

  /// `whole`, with `middle` in place of the indexed axes.
  Sizes spliced(Sizes whole, const Sizes& middle) const {
    whole.erase(whole.begin() + first_, whole.begin() + first_ + std::ssize(indices_));
    whole.insert(whole.begin() + first_, middle.begin(), middle.end());
    return whole;
  }

  Tensor self_;
  Tensors indices_;
  Sizes index_sizes_;
  /// `arranged_` is the operand in this order, with the indexed axes together from `first_`.
  Axes order_;
  Tensor arranged_;
  int first_ = 0;
  Sizes grouped_;
  Sizes sizes_;
  Value positions_;
};

Tensor lower_index(Call& call) {
  if (std::ranges::any_of(call.tensors("indices"), is_mask)) {
    note_break_for_result(call.scope().recording, call.statement());
  }
  const AdvancedIndex index(call);
  return call.scope().make(index.read(), index.result_strides());
}

Tensor lower_index_put(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor values = call.tensor("values");
  // With a mask and one value eager fills, which converts.
  lower_only_if(values.dtype() == self.dtype(), "its values have another dtype");
  const AdvancedIndex index(call);
  return make_like(self, index.write(broadcast_to(call.guards(), values.value(), index.sizes()),
                                     call.flag("accumulate")));
}

constexpr Lowering table[] = {
    {"gather", "self dim index", lower_gather, "self index"},
    {"scatter", "self dim index src * value", lower_scatter<scatter>, "index"},
    {"scatter_add", "self dim index src", lower_scatter<scatter_add>, "index:src"},
    {"scatter_reduce", "self dim index src reduce * include_self", lower_scatter_reduce,
     "self index src result"},
    {"index_select", "self dim index", lower_index_select, "index"},
    {"index_add", "self dim index source * alpha", lower_index_add, "index:source source:source"},
    {"index", "self indices", lower_index, "indices"},
    {"index_put", "self indices values accumulate", lower_index_put, "indices"},
};

}  // namespace

Value checked_indices(const Call& call, Value given, const Size& size, bool wraps) {
  Value indices = as_indices(given);
  require(size != 0 || is_empty(given.sizes()), "an index is out of range for size 0");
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
