#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "backends/compiler/loops/fuse.h"
#include "backends/compiler/loops/precedence.h"

namespace conformance::compiler::loops {

using Steps = std::vector<StepId>;

/// A nest's need for an element of a node.
struct Demand {
  StepId nest;
  ElementId element;
  /// The nest visits every element of the node.
  bool complete;
  /// How many folds lie between it and the nest's writes.
  int folds = 0;
};

/// A place that a node must be stored, before any of `readers` runs.
struct Destination {
  View view;
  Steps readers;
  /// Nothing overwrites it afterwards, so the node can be loaded from there.
  bool lasting = true;
};

/// Fusion's books: the steps so far, and what is wanted of each node that has yet to be visited.
/// At first, that is for each output to be stored.
class Ledger {
 public:
  /// Without `merge`, `find_nest` finds nothing.
  Ledger(const Graph& graph, bool merge);
  Fusion finish() &&;

  Atoms& atoms() { return fusion_.atoms; }
  Precedence& order() { return order_; }
  Nest& nest(StepId step) { return std::get<Nest>(steps_[step]); }
  Call& call(StepId step) { return std::get<Call>(steps_[step]); }
  Element& element(const Demand& demand) { return fusion_.elements[demand.element]; }
  std::vector<Demand>& demands(NodeId id) { return demands_[id]; }
  std::vector<Destination>& destinations(NodeId id) { return destinations_[id]; }
  bool is_empty(NodeId id) const { return product(graph_[id].type.sizes) == 0; }

  StepId add_nest(const Sizes& sizes);
  StepId add_call(Call call);
  View add_temporary(const Type& type);
  /// The newest nest that has room, suits the caller, and can run before `readers`.
  std::optional<StepId> find_nest(const Steps& readers,
                                  const std::function<bool(const Nest&)>& suits) const;

  /// The demand for `id` at `point` in the nest of `user`, whose other fields it inherits.
  Demand demand(NodeId id, Demand user, const Point& point, int part = 0);
  /// A demand for each element once, in a nest that can run before `readers`.
  Demand demand_all(NodeId id, const Steps& readers);
  /// Meets every demand for a node by a load from `source`.
  void load_demands(NodeId id, Destination& source);
  /// The steps that need a node in memory, if the demand for `computed` is met without it.
  Steps readers_of(NodeId id, ElementId computed = -1) const;

  /// Asks for a node to be stored, and leaves it to the node's own visit to see how.
  void store(NodeId id, Destination destination);
  /// Has the nest of a complete demand write it to `destination`.
  void write(const Demand& value, const Destination& destination);
  /// Has some nest, which it returns, write the whole node to `destination`.
  StepId copy(NodeId id, const Destination& destination);
  /// One of a node's destinations that it can be loaded from, or a new one.
  Destination& lasting_destination(NodeId id);
  /// The one place in which to build a node. Whatever else wants the node gets it from there.
  Destination sole_destination(NodeId id, bool row_major = false);

 private:
  BufferId add_buffer(Buffer::Role role, int index, const Type& type);

  const Graph& graph_;
  const bool merge_;
  std::vector<std::vector<Demand>> demands_;
  std::vector<std::vector<Destination>> destinations_;
  std::deque<std::variant<Nest, Call>> steps_;
  Precedence order_;
  Fusion fusion_;
};

}  // namespace conformance::compiler::loops
