#pragma once

#include "program/program.h"

namespace conformance {

/// Statements that do something else with this one's first tensor, and are a view or a write if it
/// is. Some may be invalid in its place.
Block stand_ins_for(const Statement& statement);

}  // namespace conformance
