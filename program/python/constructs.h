#pragma once

#include "program/python/statements.h"

namespace conformance {

/// Any statement that has no blocks.
PythonStatement python_simple_statement(const Statement& statement, const PythonScope& scope,
                                        const ModuleScope& module);

/// What follows `with`, for a block that sets a mode.
std::string python_mode(const Statement& statement, const PythonScope& scope,
                        const ModuleScope& module);

}  // namespace conformance
