#pragma once

#include "backends/compiler/frontend/call.h"

/// The sliding windows of convolution and pooling.
namespace conformance::compiler::frontend {

/// One number for each of `count` axes, from an argument that has as many or one for all.
Shape per_axis(const Call& call, std::string_view name, int count, std::int64_t least);

/// How a window slides along one axis.
struct Sliding {
  std::int64_t taps = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  /// The padding. A negative amount would crop, which `taps_of` leaves to eager.
  std::int64_t before = 0;
  std::int64_t after = 0;

  std::int64_t reach() const { return (dilation * (taps - 1)) + 1; }
};

/// For each tap in row-major order, what it sees at every position along the last axes of `value`.
Values taps_of(Guards& guards, Value value, const std::vector<Sliding>& axes, const Scalar& fill);

}  // namespace conformance::compiler::frontend
