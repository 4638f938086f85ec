#pragma once

#include <array>
#include <vector>

#include "corpus/finding.h"

namespace conformance {

/// How much a finding matters to a compiler's maintainers, the gravest first.
enum class Severity {
  /// A wrong result from ordinary data, and nothing to warn the user.
  Silent,
  /// The process ends.
  Death,
  Hang,
  /// An exception.
  Crash,
  /// Wrong values that need infinities, NaN, overflow or underflow.
  Extreme,
  LostError,
  Strides,
};

constexpr auto enum_names(Severity /*tag*/) {
  return std::array{"silent", "death", "hang", "crash", "extreme", "lost error", "strides"};
}

Severity severity_of(const Finding& finding);

/// Sorts by severity. Within one, gaps that default tolerances allow come last, and then the
/// status and the hits decide.
void rank(std::vector<Finding>& findings);

}  // namespace conformance
