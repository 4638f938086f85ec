#include "generators/inputs/geometry.h"

#include <algorithm>

namespace conformance {
namespace {

/// In bytes and in order, since views of one storage can differ in dtype.
Shape addresses(const EagerValue& value) {
  Shape offsets = element_offsets(value.sizes(), value.strides, value.offset);
  for (std::int64_t& offset : offsets) offset *= size_of(value.dtype());
  std::ranges::sort(offsets);
  return offsets;
}

}  // namespace

Shape element_offsets(const Shape& sizes, const Shape& strides, std::int64_t offset) {
  Shape offsets = {offset};
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    Shape inner;
    inner.reserve(offsets.size() * sizes[axis]);
    for (const std::int64_t start : offsets) {
      for (std::int64_t index = 0; index < sizes[axis]; ++index) {
        inner.push_back(start + index * strides[axis]);
      }
    }
    offsets = std::move(inner);
  }
  return offsets;
}

bool broadcasts_to(const Shape& sizes, const Shape& target) {
  const auto fits = [](std::int64_t size, std::int64_t wanted) {
    return size == wanted || size == 1;
  };
  return sizes.size() <= target.size() &&
         std::equal(sizes.rbegin(), sizes.rend(), target.rbegin(), fits);
}

bool overlaps_itself(const EagerValue& value) {
  if (value.strides == contiguous_strides(value.sizes())) return false;
  const Shape places = addresses(value);
  return std::ranges::adjacent_find(places) != places.end();
}

bool is_same_view(const EagerValue& left, const EagerValue& right) {
  return left.storage == right.storage && left.dtype() == right.dtype() &&
         left.offset == right.offset && left.sizes() == right.sizes() &&
         left.strides == right.strides;
}

bool share_memory(const EagerValue& left, const EagerValue& right) {
  if (left.scalar || right.scalar || left.storage != right.storage) return false;
  const Shape taken = addresses(left);
  const auto left_width = static_cast<std::int64_t>(size_of(left.dtype()));
  const auto right_width = static_cast<std::int64_t>(size_of(right.dtype()));
  return std::ranges::any_of(addresses(right), [&](std::int64_t address) {
    const auto next = std::ranges::upper_bound(taken, address - left_width);
    return next != taken.end() && *next < address + right_width;
  });
}

}  // namespace conformance
