#pragma once

#include "backends/compiler/ir/builder.h"

namespace conformance::compiler {

/// Reverse-mode differentiation, which adds the backward nodes to the forward graph's builder.
/// Gradients follow PyTorch: that of a complex value is `dL/dre + i dL/dim`.
class Gradients {
 public:
  /// The nodes before `end` are the forward graph.
  Gradients(Builder& builder, NodeId end) : builder_(builder), gradients_(end), next_(end) {}

  /// Adds to the gradient of a node that `propagate` has not passed.
  void accumulate(Value node, Value gradient);

  /// Passes gradients on to operands, from the last node back to `first`. It can be resumed, so
  /// gradients can be carried across something that the graph does not show.
  void propagate(NodeId first);

  /// A null value if no gradient reached the node.
  Value of(Value node) const { return gradients_[node.id()]; }

 private:
  Builder& builder_;
  Values gradients_;
  NodeId next_;
};

}  // namespace conformance::compiler
