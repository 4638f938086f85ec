#pragma once

#include "program/python/scope.h"

namespace conformance {

/// Whether the operator's result is a Python number, and not a tensor.
bool returns_number(std::string_view op);

/// Adds to `scope` which of a body's names hold numbers and which hold collections. Python writes
/// some statements differently for each.
void follow_contents(const Block& body, PythonScope& scope);

}  // namespace conformance
