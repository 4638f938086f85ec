#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "program/tensor.h"

namespace conformance::envelope {

/// Gives a list of offsets an outer axis: it is repeated `size` times, `step` further on each time.
void add_outer_axis(std::vector<std::int64_t>& offsets, std::int64_t size, std::int64_t step);

/// A tensor cut into lines: the sets of elements that differ only along some axes.
struct Lines {
  /// No axes stand for all. Those that the tensor lacks are passed over.
  Lines(const Shape& sizes, std::span<const std::int64_t> axes);

  /// Element `step` of a line is at the row-major position `start + steps[step]`.
  std::vector<std::int64_t> starts = {0};
  std::vector<std::int64_t> steps = {0};
};

}  // namespace conformance::envelope
