#pragma once

#include "program/python/scope.h"

namespace conformance {

/// Any combinator but an extension.
Lines python_combinator(const Statement& statement, const PythonScope& scope, ModuleScope& module);

}  // namespace conformance
