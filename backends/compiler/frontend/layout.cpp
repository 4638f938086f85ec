#include "backends/compiler/frontend/layout.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/compiler/errors.h"
#include "backends/compiler/frontend/guards.h"
#include "backends/compiler/ir/builder.h"

namespace conformance::compiler::frontend {
namespace {

/// The axes from the innermost out, or nothing if the format does not suit the rank.
std::optional<Axes> format_order(int rank, MemoryFormat format) {
  Axes order = all_axes(rank);
  std::ranges::reverse(order);
  if (format == MemoryFormat::Contiguous) return order;
  if (rank != (format == MemoryFormat::ChannelsLast ? 4 : 5)) return std::nullopt;
  std::rotate(order.begin(), order.end() - 2, order.end() - 1);
  return order;
}

bool is_packed(Guards& guards, const Layout& layout, const Axes& order) {
  Size expected = 1;
  for (const int axis : order) {
    if (layout.sizes[axis] == 1) continue;
    if (!guards.equal(layout.strides[axis], expected)) return false;
    expected = expected * layout.sizes[axis];
  }
  return true;
}

/// Positive if `inner` should go outside `outer`, and zero if no operand tells.
int compare_axes(Guards& guards, const Sizes& sizes, const std::vector<Sizes>& operands, int inner,
                 int outer) {
  for (const Sizes& strides : operands) {
    if (strides[inner] == 0 || strides[outer] == 0) continue;
    if (guards.less(strides[inner], strides[outer])) return -1;
    if (guards.less(strides[outer], strides[inner])) return 1;
    if (guards.less(sizes[outer], sizes[inner])) return 1;
  }
  return 0;
}

/// The comparison is no strict order, so only this very insertion sort gives PyTorch's answer.
Axes iteration_order(Guards& guards, const Sizes& sizes, const std::vector<Sizes>& operands) {
  Axes order = *format_order(static_cast<int>(sizes.size()), MemoryFormat::Contiguous);
  for (std::size_t next = 1; next < order.size(); ++next) {
    std::size_t moving = next;
    for (std::size_t other = next; other-- > 0;) {
      const int comparison = compare_axes(guards, sizes, operands, order[other], order[moving]);
      if (comparison < 0) break;
      if (comparison == 0) continue;
      std::swap(order[other], order[moving]);
      moving = other;
    }
  }
  return order;
}

bool resembles_channels_last(Guards& guards, const Layout& layout, const Axes& order) {
  if (layout.strides[1] == 0) return false;
  Size least = 0;
  for (const int axis : order) {
    if (layout.sizes[axis] == 0 || guards.less(layout.strides[axis], least)) return false;
    if (axis == 0 && guards.equal(least, layout.strides[1])) return false;
    least = layout.strides[axis] * layout.sizes[axis];
  }
  return true;
}

}  // namespace

bool Layout::is_empty() const { return std::ranges::count(sizes, 0) > 0; }

std::string format_as(const Layout& layout) {
  return fmt::format("{} strides=[{}] offset={}{}{}", layout.type(),
                     fmt::join(layout.strides, ", "), layout.offset, layout.conj ? " conj" : "",
                     layout.neg ? " neg" : "");
}

Size extent(const Layout& layout) {
  if (layout.is_empty()) return 0;
  Size end = layout.offset + 1;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    end = end + ((layout.sizes[axis] - 1) * layout.strides[axis]);
  }
  return end;
}

Sizes packed_strides(const Sizes& sizes, const Axes& order) {
  Sizes strides(sizes.size());
  Size stride = 1;
  for (const int axis : order) {
    strides[axis] = stride;
    if (sizes[axis] != 0) stride = stride * sizes[axis];
  }
  return strides;
}

Sizes format_strides(const Sizes& sizes, MemoryFormat format) {
  const auto order = format_order(static_cast<int>(sizes.size()), format);
  if (!order) {
    throw ProgramError(fmt::format("{} does not suit rank {}", name_of(format), sizes.size()));
  }
  return packed_strides(sizes, *order);
}

bool is_contiguous(Guards& guards, const Layout& layout, MemoryFormat format) {
  if (format == MemoryFormat::Contiguous && layout.is_empty()) return true;
  const auto order = format_order(layout.rank(), format);
  return order && is_packed(guards, layout, *order);
}

MemoryFormat suggested_format(Guards& guards, const Layout& layout) {
  for (const MemoryFormat format : {MemoryFormat::ChannelsLast, MemoryFormat::ChannelsLast3d}) {
    const auto order = format_order(layout.rank(), format);
    if (order && resembles_channels_last(guards, layout, *order)) return format;
  }
  return MemoryFormat::Contiguous;
}

Axes stride_order(Guards& guards, const Layout& layout) {
  Axes order = *format_order(layout.rank(), MemoryFormat::Contiguous);
  std::ranges::stable_sort(order, [&](int left, int right) {
    return guards.less(layout.strides[left], layout.strides[right]);
  });
  return order;
}

bool is_dense(Guards& guards, const Layout& layout) {
  return is_contiguous(guards, layout) || is_packed(guards, layout, stride_order(guards, layout));
}

bool may_overlap_itself(Guards& guards, const Layout& layout) {
  if (is_contiguous(guards, layout)) return false;
  Size reach = 0;
  for (const int axis : stride_order(guards, layout)) {
    if (layout.sizes[axis] == 1) continue;
    if (!guards.less(reach, layout.strides[axis])) return true;
    reach = reach + (layout.strides[axis] * (layout.sizes[axis] - 1));
  }
  return false;
}

Sizes preserved_strides(Guards& guards, const Layout& layout) {
  if (is_dense(guards, layout)) return layout.strides;
  return packed_strides(layout.sizes, iteration_order(guards, layout.sizes, {layout.strides}));
}

Sizes elementwise_strides(Guards& guards, const Sizes& sizes, const std::vector<Layout>& operands) {
  const auto all = [&](const auto& test) { return std::ranges::all_of(operands, test); };
  if (all([&](const Layout& operand) { return operand.sizes == sizes; })) {
    for (const MemoryFormat format : {MemoryFormat::Contiguous, MemoryFormat::ChannelsLast}) {
      if (all([&](const Layout& operand) { return is_contiguous(guards, operand, format); })) {
        return format_strides(sizes, format);
      }
    }
    if (all([&](const Layout& operand) {
          return is_dense(guards, operand) && guards.equal(operand.strides, operands[0].strides);
        })) {
      return operands[0].strides;
    }
  }
  std::vector<Sizes> broadcast_strides;
  for (const Layout& operand : operands) {
    Sizes& strides = broadcast_strides.emplace_back(sizes.size());
    const std::size_t added = sizes.size() - operand.sizes.size();
    for (int axis = 0; axis < operand.rank(); ++axis) {
      if (operand.sizes[axis] == sizes[added + axis]) strides[added + axis] = operand.strides[axis];
    }
  }
  return packed_strides(sizes, iteration_order(guards, sizes, broadcast_strides));
}

std::optional<Sizes> view_strides(Guards& guards, const Layout& layout, const Sizes& sizes) {
  if (layout.rank() == 0) return Sizes(sizes.size(), 1);
  if (layout.is_empty()) return sizes == layout.sizes ? layout.strides : row_major_strides(sizes);

  // Each run of old axes that is packed must be shared out whole among a run of new axes.
  Sizes strides(sizes.size());
  int next = static_cast<int>(sizes.size()) - 1;
  Size unit = layout.strides.back();
  Size run = 1;
  for (int axis = layout.rank() - 1; axis >= 0; --axis) {
    run = run * layout.sizes[axis];
    if (axis > 0 &&
        (layout.sizes[axis - 1] == 1 || guards.equal(layout.strides[axis - 1], run * unit))) {
      continue;
    }
    Size shared = 1;
    for (; next >= 0 && (sizes[next] == 1 || guards.less(shared, run)); --next) {
      strides[next] = shared * unit;
      shared = shared * sizes[next];
    }
    if (!guards.equal(shared, run)) return std::nullopt;
    if (axis > 0) unit = layout.strides[axis - 1];
    run = 1;
  }
  return next < 0 ? std::optional(strides) : std::nullopt;
}

}  // namespace conformance::compiler::frontend
