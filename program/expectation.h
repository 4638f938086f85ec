#pragma once

#include <vector>

#include "program/execution.h"

namespace conformance {

/// What a program must give, for a machine that has no reference to judge by.
struct Expectation {
  Execution eager;
  /// By step, observation and element: how far from eager's value a correct one may lie. It is
  /// infinite for an element that is not judged.
  std::vector<std::vector<std::vector<float>>> radii;
};

}  // namespace conformance
