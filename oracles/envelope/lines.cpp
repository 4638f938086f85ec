#include "oracles/envelope/lines.h"

#include <algorithm>

namespace conformance::envelope {

void add_outer_axis(std::vector<std::int64_t>& offsets, std::int64_t size, std::int64_t step) {
  const std::size_t inner = offsets.size();
  offsets.resize(inner * size);
  for (std::size_t index = inner; index < offsets.size(); ++index) {
    offsets[index] = offsets[index - inner] + step;
  }
}

Lines::Lines(const Shape& sizes, std::span<const std::int64_t> axes) {
  std::int64_t stride = 1;
  for (std::int64_t axis = std::ssize(sizes) - 1; axis >= 0; --axis) {
    const bool along = axes.empty() || std::ranges::any_of(axes, [&](std::int64_t named) {
                         return named == axis || named == axis - std::ssize(sizes);
                       });
    add_outer_axis(along ? steps : starts, sizes[axis], stride);
    stride *= sizes[axis];
  }
}

}  // namespace conformance::envelope
