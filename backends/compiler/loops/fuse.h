#pragma once

#include <deque>
#include <optional>
#include <variant>
#include <vector>

#include "backends/compiler/loops/nest.h"
#include "backends/compiler/loops/schedule.h"

namespace conformance::compiler::loops {

/// One element of a node, which one nest needs at each of its iterations.
struct Element {
  NodeId node;
  Point point;
  /// 1 for the imaginary part of a complex node.
  int part = 0;
  /// It is loaded from here or, failing that, computed from `operands`.
  std::optional<View> source;
  std::vector<ElementId> operands;
};

/// A graph cut into nests and library calls.
struct Fusion {
  Atoms atoms;
  std::deque<Element> elements;
  std::vector<Buffer> buffers;
  /// In the order in which they run.
  std::vector<std::variant<Nest, Call>> steps;
};

/// Decides where each node of an expanded graph is computed, and which nodes are kept in memory.
/// Without `options.fuse`, each operation gets a nest to itself.
Fusion fuse(const Graph& graph, const ScheduleOptions& options);

}  // namespace conformance::compiler::loops
