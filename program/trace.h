#pragma once

#include <map>
#include <optional>
#include <string>

#include "program/execution.h"
#include "program/program.h"

namespace conformance {

/// A variable's value in eager, at the moment that it was first defined. `requires_grad` alone is
/// as at the end of the call, since a later in-place operator can turn it on.
struct TracedValue {
  DenseTensor values;
  Shape strides;
  bool requires_grad = false;
  bool conj = false;
  /// A Python scalar, held as a 0-dim tensor.
  bool scalar = false;
};

using TracedCall = std::map<std::string, TracedValue>;

/// Where a `TracedCall` has what was returned for a variable, if the function binds that anew.
inline std::string as_returned(const std::string& variable) { return "returned " + variable; }

/// The inside of an eager run, for code that edits programs and has no tensor library.
struct Trace {
  /// By call name, then by variable: parameters, state and results. A call that raised has the
  /// variables that were defined until then.
  std::map<std::string, TracedCall> calls;
  /// The first step that raised without being marked to, or was marked to and did not.
  std::optional<std::size_t> failed_step;
  std::optional<Failure> failure;
};

}  // namespace conformance
