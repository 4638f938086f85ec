#pragma once

#include "backends/compiler/ir/graph.h"

namespace conformance::compiler::loops {

/// Rewrites a graph into the forms that fusion takes:
/// - An empty value is a constant, and a fold over one element is that element.
/// - Small matrix products and Fourier transforms are sums, which fuse. The rest go to libraries.
/// - A complex output or library operand is a `Complex` of its parts, unless a library can write
///   the output itself.
/// - Long folds are cut up for accuracy and for threads. One way gives partial sums, a form that
///   exists only from here on.
Graph expand(const Graph& graph);

/// Partial sums are a `Reduce` with zeros as a second operand. Its first folded axis has size
/// `max_tasks`, and each task of the kernel adds its share to its own place on that axis.
inline bool is_partial_sums(const Node& node) {
  return node.primitive == Primitive::Reduce && node.operands.size() == 2 &&
         node.get<Fold>().combiner == Combiner::Sum;
}

}  // namespace conformance::compiler::loops
