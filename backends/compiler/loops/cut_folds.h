#pragma once

#include "backends/compiler/ir/graph.h"

namespace conformance::compiler::loops {

/// Cuts up the long folds of an expanded graph, so that a CPU's threads can share them. One way
/// gives partial sums, a form that exists only from here on.
Graph cut_folds(Graph graph);

/// Partial sums are a `Reduce` with zeros as a second operand. Its first folded axis has size
/// `max_tasks`, and each task of the kernel adds its share to its own place on that axis.
inline bool is_partial_sums(const Node& node) {
  return node.primitive == Primitive::Reduce && node.operands.size() == 2 &&
         node.get<Fold>().combiner == Combiner::Sum;
}

}  // namespace conformance::compiler::loops
