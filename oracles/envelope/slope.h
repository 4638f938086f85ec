#pragma once

#include <map>
#include <optional>
#include <string>

#include "oracles/envelope/numbers.h"
#include "program/program.h"

namespace conformance::envelope {

/// For some leaves, by name, how each of their elements moves.
using Direction = std::map<std::string, Numbers>;

/// The derivative along a direction of Re Σ conj(cotangent)·output, in double precision.
struct Slope {
  /// By central differences, and as eager's backward formulas have it.
  double measured = 0;
  double claimed = 0;
  /// How far the two may lie apart.
  double tolerance = 0;

  bool agrees() const { return std::abs(measured - claimed) <= tolerance; }
};

/// The slope of the call at `step`, which its backward must follow. Gives nothing at a kink, or
/// where some of the function is hidden from autograd.
std::optional<Slope> measure_slope(const Program& program, std::size_t step,
                                   const Direction& direction);

}  // namespace conformance::envelope
