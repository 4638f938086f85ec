#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "backends/compiler/ir/builder.h"

namespace conformance::compiler {

/// A forward graph and its backward, in one builder.
struct JointGraph {
  const Builder& nodes;
  /// The nodes before this one belong to the forward.
  NodeId forward_end = 0;
  std::vector<NodeId> backward_outputs;
  /// How often a node's bytes move if it is saved: once if it can stay where the forward has it.
  std::function<int(NodeId)> moves;
  /// Typical values of the symbols.
  std::span<const std::int64_t> symbols;
};

/// The forward nodes to save, from which the backward can compute all that it needs. With
/// `min_cut` they are the set that moves the fewest bytes without repeating a costly node.
/// Otherwise nothing is computed twice.
std::vector<NodeId> partition(const JointGraph& joint, bool min_cut);

/// The operands that a node's value depends on: a surrogate's stand-in is never computed.
std::span<const NodeId> data_operands(const Node& node);

}  // namespace conformance::compiler
