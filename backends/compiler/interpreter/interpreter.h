#pragma once

#include <map>
#include <memory>

#include "backends/compiler/ir/graph.h"
#include "backends/compiler/runtime/executable.h"

namespace conformance::compiler {

/// Code that computes single nodes, from their operands in row-major order.
using Delegates = std::map<NodeId, std::unique_ptr<Executable>>;

/// Runs a graph of any stage without compiling it: each node from its definition, element by
/// element, in double precision and then rounded to its dtype. It is slow, and exists to tell which
/// stage is at fault, and with `delegates` which primitive.
std::unique_ptr<Executable> interpreted(Graph graph, Delegates delegates = {});

/// The graph for a delegate of the node. Constant operands stay constant, since passes look at
/// them.
Graph graph_of_node(const Graph& graph, NodeId id);

}  // namespace conformance::compiler
