#pragma once

#include <functional>

#include "backends/compiler/ir/builder.h"

namespace conformance::compiler {

/// Given a node whose operands have been rewritten, returns a value of the same type to take its
/// place.
using Rule = std::function<Value(Value node)>;

/// Applies `rule` to every node in order, and drops the nodes that are then unused.
Graph rewrite(const Graph& graph, const Rule& rule);

Values operands_of(Value node);

/// The same operation as `node`, on other operands and with a result of `dtype`.
Value repeat_on(Value node, const Values& operands, DType dtype);

}  // namespace conformance::compiler
