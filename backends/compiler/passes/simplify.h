#pragma once

#include "backends/compiler/ir/graph.h"

namespace conformance::compiler {

/// Folds constants, removes identities and cancels movements, without changing a bit of any result.
Graph simplify(const Graph& graph);

}  // namespace conformance::compiler
