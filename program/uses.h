#pragma once

#include <optional>
#include <string>
#include <vector>

#include "program/program.h"
#include "program/trace.h"

namespace conformance {

/// What one statement does, apart from its program.
struct Use {
  std::string op;
  /// The dtype that it works in, if it got as far as running.
  std::optional<DType> dtype;
  /// As in `mul(conj complex64, float literal)`.
  std::string signature;
  /// The same by kinds of number alone: `mul(complex, float literal)`.
  std::string outline;

  friend bool operator==(const Use&, const Use&) = default;
};

Use use_of(const Statement& statement, const TracedCall& values);

/// Of each function's operators, at its first call.
std::vector<Use> uses_of(const Program& program, const Trace& trace);

}  // namespace conformance
