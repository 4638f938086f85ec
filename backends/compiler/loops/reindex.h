#pragma once

#include "backends/compiler/ir/graph.h"
#include "backends/compiler/loops/index.h"

namespace conformance::compiler::loops {

/// Whether a node's elements are its one operand's, at points that depend on no data.
bool is_reindexing(Primitive primitive);

/// The point of its operand that a reindexing node shows at `point`.
Point reindex(Atoms& atoms, const Graph& graph, const Node& node, Point point);

}  // namespace conformance::compiler::loops
