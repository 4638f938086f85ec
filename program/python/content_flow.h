#pragma once

#include "program/python/scope.h"

namespace conformance {

/// Adds to `scope` which of a body's names hold numbers and which hold collections. Python writes
/// some statements differently for each.
void follow_contents(const Block& body, PythonScope& scope);

}  // namespace conformance
