#pragma once

#include <cstdint>

#include "backends/compiler/runtime/library.h"

namespace conformance::compiler::runtime {

/// One side of a transform: a row-major array of [outer, length, inner], with a signal for each
/// outer and inner position.
template <typename Real>
struct Signals {
  Signals(const Array& array, int axis, std::int64_t used)
      : data(static_cast<Real*>(array.data)),
        parts(loops::parts_of(array.dtype)),
        length(array.sizes[axis]),
        used(used) {
    for (int other = 0; other < std::ssize(array.sizes); ++other) {
      if (other != axis) count *= array.sizes[other];
      if (other > axis) inner *= array.sizes[other];
    }
  }

  /// Where an element of a signal starts.
  Real* at(std::int64_t signal, std::int64_t position) const {
    return data + (parts * ((((signal / inner * length) + position) * inner) + (signal % inner)));
  }

  Real* data;
  /// 1 for real numbers, and 2 for complex ones.
  int parts;
  std::int64_t length;
  /// How many of the first positions are read or written.
  std::int64_t used;
  std::int64_t count = 1;
  std::int64_t inner = 1;
};

/// Whether `transform_in_lanes` takes that many signals of that length.
bool suits_lanes(std::int64_t count, std::int64_t length);

/// Transforms as many signals at once as a vector has lanes.
void transform_in_lanes(const Signals<float>& from, Direction direction, const Signals<float>& to,
                        int threads);
void transform_in_lanes(const Signals<double>& from, Direction direction, const Signals<double>& to,
                        int threads);

}  // namespace conformance::compiler::runtime
