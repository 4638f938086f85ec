#pragma once

#include <string>

#include "program/python/scope.h"

namespace conformance {

/// One line of Python, cut at its `=`.
struct PythonStatement {
  /// What the results are assigned to; empty if `code` stands alone.
  std::string targets;
  std::string code;

  std::string line() const { return targets.empty() ? code : targets + " = " + code; }
};

/// An operator's statement in its own spelling or, if its arguments rule that out, in the nearest
/// other.
PythonStatement python_statement(const Statement& statement, const PythonScope& scope);

}  // namespace conformance
