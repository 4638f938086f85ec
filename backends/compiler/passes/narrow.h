#pragma once

#include "backends/compiler/ir/graph.h"

namespace conformance::compiler {

/// Computes in single precision whatever was in double. Inputs and outputs keep their dtypes.
Graph narrow(const Graph& graph);

}  // namespace conformance::compiler
