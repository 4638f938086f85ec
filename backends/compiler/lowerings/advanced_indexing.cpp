#include <algorithm>

#include "backends/compiler/frontend/explain.h"
#include "backends/compiler/ir/arithmetic.h"
#include "backends/compiler/lowerings/indexing.h"
#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/promotion.h"
#include "backends/compiler/lowerings/selection.h"
#include "backends/compiler/lowerings/shapes.h"

namespace conformance::compiler::frontend {
namespace {

bool is_empty(const Sizes& sizes) { return product(sizes) == 0; }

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
    {"index", "self indices", lower_index, "indices"},
    {"index_put", "self indices values accumulate", lower_index_put, "indices"},
};

}  // namespace

std::span<const Lowering> advanced_indexing_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
