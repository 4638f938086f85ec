#pragma once

#include "program/dtype.h"

namespace conformance::envelope {

/// What is known of the compiler whose results are to be bounded.
struct Premises {
  /// The most precise dtype in which it does arithmetic.
  DType widest = DType::Float64;
  /// It has drawn the random numbers that eager has.
  bool same_draws = false;
};

}  // namespace conformance::envelope
