#pragma once

#include <vector>

#include "program/program.h"

namespace conformance {

/// For each of the statement's first two variables: statements that do something else with that
/// one alone, and are a view or a write if it is. Some may be invalid in its place.
std::vector<Block> stand_ins_for(const Statement& statement);

}  // namespace conformance
