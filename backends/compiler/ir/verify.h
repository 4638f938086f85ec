#pragma once

#include "backends/compiler/ir/graph.h"

namespace conformance::compiler {

/// Checks the order of nodes and the type of each. Throws InternalError, naming the node.
void verify(const Graph& graph);

/// Also checks what a back end relies on: no markers, complex values only in memory and library
/// calls, and no arithmetic on Bool or 16-bit floats.
void verify_lowered(const Graph& graph);

}  // namespace conformance::compiler
