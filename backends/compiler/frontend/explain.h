#pragma once

#include <string>
#include <string_view>

#include "backends/compiler/frontend/plan.h"

namespace conformance::compiler::frontend {

/// As in `t1 = item(t0)` or `if(t1)`.
std::string describe(const Statement& statement);

/// Records that the graph ends at a statement. With `fullgraph` it throws NotOneGraph instead.
void note_break(Recording& recording, const Statement& statement, std::string_view reason);

/// A plan's graphs, breaks and guards.
std::string explain(const Plan& plan, Phase phase);

/// The break at an operator that gives a number, or a tensor whose sizes depend on data.
inline void note_break_for_result(Recording& recording, const Statement& statement) {
  note_break(recording, statement, "only running it tells what its result is like");
}

}  // namespace conformance::compiler::frontend
