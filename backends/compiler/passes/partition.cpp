#include "backends/compiler/passes/partition.h"

#include <algorithm>
#include <limits>

namespace conformance::compiler {
namespace {

constexpr std::int64_t unbounded = std::numeric_limits<std::int64_t>::max() / 4;

/// A flow network, cut by the method of Edmonds and Karp.
class Network {
 public:
  explicit Network(int vertices) : outgoing_(vertices) {}

  void connect(int from, int to, std::int64_t capacity) {
    outgoing_[from].push_back(std::ssize(edges_));
    edges_.push_back({to, capacity});
    outgoing_[to].push_back(std::ssize(edges_));
    edges_.push_back({from, 0});
  }

  /// For each vertex, whether it is on the source's side of a minimum cut.
  std::vector<bool> cut(int source, int sink) {
    while (true) {
      std::vector<bool> reached(outgoing_.size());
      std::vector<int> arrival(outgoing_.size());
      std::vector<int> queue{source};
      reached[source] = true;
      for (std::size_t head = 0; head < queue.size() && !reached[sink]; ++head) {
        for (const int index : outgoing_[queue[head]]) {
          const Edge& edge = edges_[index];
          if (edge.spare == 0 || reached[edge.to]) continue;
          reached[edge.to] = true;
          arrival[edge.to] = index;
          queue.push_back(edge.to);
        }
      }
      if (!reached[sink]) return reached;

      // An edge's reverse is its neighbour in `edges_`.
      std::vector<int> path;
      std::int64_t flow = unbounded;
      for (int vertex = sink; vertex != source; vertex = edges_[arrival[vertex] ^ 1].to) {
        path.push_back(arrival[vertex]);
        flow = std::min(flow, edges_[arrival[vertex]].spare);
      }
      for (const int index : path) {
        edges_[index].spare -= flow;
        edges_[index ^ 1].spare += flow;
      }
    }
  }

 private:
  struct Edge {
    int to = 0;
    std::int64_t spare = 0;
  };

  std::vector<Edge> edges_;
  std::vector<std::vector<int>> outgoing_;
};

/// Whether a node cannot be fused into its user, so that computing it again costs a kernel.
bool is_costly(const Node& node) { return node.primitive >= Primitive::Scatter; }

std::int64_t saving_cost(const JointGraph& joint, NodeId id) {
  const Type& type = joint.nodes[id].type;
  const std::int64_t bytes = product(type.sizes).evaluate(joint.symbols) * size_of(type.dtype);
  return (joint.moves(id) * bytes) + 1;
}

/// The forward nodes that backward nodes read.
std::vector<NodeId> forward_frontier(const JointGraph& joint) {
  std::vector<bool> needed(joint.nodes.size());
  for (const NodeId output : joint.backward_outputs) needed[output] = true;
  std::vector<NodeId> frontier;
  for (NodeId id = joint.nodes.size(); id-- > 0;) {
    const Node& node = joint.nodes[id];
    if (!needed[id]) continue;
    if (id >= joint.forward_end) {
      for (const NodeId operand : data_operands(node)) needed[operand] = true;
    } else if (node.primitive == Primitive::Input || !is_source(node.primitive)) {
      frontier.push_back(id);
    }
  }
  return frontier;
}

}  // namespace

std::span<const NodeId> data_operands(const Node& node) {
  const std::span<const NodeId> operands = node.operands;
  return node.primitive == Primitive::Surrogate ? operands.first(1) : operands;
}

std::vector<NodeId> partition(const JointGraph& joint, bool min_cut) {
  std::vector<NodeId> frontier = forward_frontier(joint);
  if (!min_cut) return frontier;

  // Each node is an edge from its entry to its exit, and saving the node cuts that edge.
  const auto entry = [](NodeId id) { return 2 * id; };
  const auto exit = [](NodeId id) { return (2 * id) + 1; };
  const int source = entry(joint.forward_end);
  const int sink = exit(joint.forward_end);
  Network network(sink + 1);
  for (NodeId id = 0; id < joint.forward_end; ++id) {
    const Node& node = joint.nodes[id];
    network.connect(entry(id), exit(id), saving_cost(joint, id));
    if (node.primitive == Primitive::Input || is_costly(node)) {
      network.connect(source, entry(id), unbounded);
    }
    for (const NodeId operand : data_operands(node)) {
      network.connect(exit(operand), entry(id), unbounded);
    }
  }
  for (const NodeId id : frontier) network.connect(exit(id), sink, unbounded);

  const std::vector<bool> forward_side = network.cut(source, sink);
  std::vector<NodeId> saved;
  for (NodeId id = 0; id < joint.forward_end; ++id) {
    if (forward_side[entry(id)] && !forward_side[exit(id)]) saved.push_back(id);
  }
  return saved;
}

}  // namespace conformance::compiler
