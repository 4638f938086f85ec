#pragma once

#include "program/python/scope.h"

namespace conformance {

/// The lines under a function's `def`, not yet indented.
Lines python_body(const Program& program, const Function& function, ModuleScope& module);

}  // namespace conformance
