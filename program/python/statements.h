#pragma once

#include <map>
#include <set>
#include <string>

#include "program/program.h"

namespace conformance {

/// What the printer must know about the names in one function.
struct PythonScope {
  /// Names that are not printed as they are, such as `weight` for `self.weight`.
  std::map<std::string, std::string> expressions;
  /// Names that hold a Python scalar in some call. These have no methods, and Python's operators
  /// on two of them would not call PyTorch.
  std::set<std::string> scalars;
  /// Names that the function must not assign to, as `a += b` would.
  std::set<std::string> state;

  std::string expression(const std::string& name) const;
};

PythonScope python_scope(const Program& program, const Function& function);

/// One line of Python, cut at its `=`.
struct PythonStatement {
  /// What the results are assigned to; empty if `code` stands alone.
  std::string targets;
  std::string code;
};

/// The statement in its own spelling or, if its arguments rule that out, in the nearest other.
PythonStatement python_statement(const Statement& statement, const PythonScope& scope);

}  // namespace conformance
