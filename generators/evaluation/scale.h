#pragma once

#include <cstdint>

#include "program/catalogue.h"
#include "program/evaluator.h"

namespace conformance {

/// The most elements that a result of the statement may have: few, unless an operand is large.
std::int64_t most_elements(const Statement& statement, const EagerScope& scope);

/// Whether eager can be trusted to run it in little time and memory, however large its operands.
bool is_affordable(const Statement& statement, const Operator& op, const EagerScope& scope);

}  // namespace conformance
