#include "backends/compiler/passes/trim_transforms.h"

#include <algorithm>
#include <limits>

#include "backends/compiler/ir/arithmetic.h"
#include "backends/compiler/ir/rewrite.h"
#include "backends/compiler/loops/expand.h"
#include "backends/compiler/loops/sizes.h"
#include "backends/compiler/passes/simplify.h"
#include "program/tensor.h"

namespace conformance::compiler {
namespace {

using enum Primitive;

constexpr std::int64_t whole = std::numeric_limits<std::int64_t>::max();

/// What a node's users read of it.
struct Use {
  /// For each axis, how many of its first positions.
  Shape reach;
  bool only_real_part = true;
};

Shape reach_in_operand(const Node& node, Shape reach, int operand_rank) {
  if (node.primitive == Permute) {
    const Shape permuted = reach;
    for (std::size_t axis = 0; axis < reach.size(); ++axis)
      reach[node.get<Axes>()[axis]] = permuted[axis];
  } else if (node.primitive == Slice) {
    const auto& [axis, start, step] = node.get<Window>();
    const Size end = start + ((node.type.sizes[axis] - 1) * step) + 1;
    reach[axis] = end.is_constant() ? end.constant() : whole;
  } else if (!is_elementwise(node.primitive)) {
    reach.assign(operand_rank, whole);
  }
  return reach;
}

std::vector<Use> uses_of(const Graph& graph) {
  std::vector<Use> uses;
  for (const Node& node : graph.nodes) uses.push_back({Shape(node.type.rank())});
  for (const Output& output : graph.outputs) {
    uses[output.node] = {Shape(graph[output.node].type.rank(), whole), false};
  }
  for (NodeId id = graph.size(); id-- > 0;) {
    for (const NodeId operand : graph[id].operands) {
      Use& use = uses[operand];
      use.only_real_part &= graph[id].primitive == Real;
      std::ranges::transform(
          use.reach, reach_in_operand(graph[id], uses[id].reach, graph[operand].type.rank()),
          use.reach.begin(), std::ranges::max);
    }
  }
  return uses;
}

/// The real part of a signal, and the imaginary one unless that is zero.
Values parts_of(Value signal) {
  if (signal.primitive() != Complex) return {real(signal), imag(signal)};
  return is_zero(signal.operand(1)) ? Values{signal.operand(0)} : operands_of(signal);
}

/// Whether each part is that primitive, with one attribute.
bool are_all(const Values& parts, Primitive primitive) {
  return std::ranges::all_of(parts, [&](Value part) {
    return part.primitive() == primitive && part.node().attribute == parts[0].node().attribute &&
           part.operand(part.node().operands.size() - 1).type() ==
               parts[0].operand(parts[0].node().operands.size() - 1).type();
  });
}

Value trimmed(Value signal, Direction direction, const Use& use) {
  Values parts = parts_of(signal);
  Axes order = all_axes(signal.rank());
  while (are_all(parts, Permute)) {
    for (int& axis : order) axis = parts[0].node().get<Axes>()[axis];
    for (Value& part : parts) part = part.operand(0);
  }
  const int axis = order.back();
  const Type type{use.only_real_part ? parts[0].dtype() : signal.dtype(), parts[0].sizes()};
  if (are_all(parts, Embed) && parts[0].node().get<Window>() == Window{axis} &&
      std::ranges::all_of(parts, [](Value part) { return is_zero(part.operand(0)); })) {
    for (Value& part : parts) part = part.operand(1);
  }
  const Size kept = use.reach.back() == whole ? type.sizes[axis] : use.reach.back();
  const Value result = signal.builder().add(
      Fft, type, {parts.size() == 1 ? parts[0] : make_complex(parts[0], parts[1])},
      Transform{direction, axis, kept});
  return make_complex(permute(real(result), order), permute(imag(result), order));
}

}  // namespace

Graph trim_transforms(const Graph& graph) {
  const auto is_long = [](const Node& node) {
    return node.primitive == Fft &&
           !loops::is_at_most(node.type.sizes.back(), loops::longest_fused_transform);
  };
  if (std::ranges::none_of(graph.nodes, is_long)) return graph;
  const std::vector<Use> uses = uses_of(graph);
  // The rule sees the nodes in their order.
  NodeId next = 0;
  return simplify(rewrite(graph, [&](Value node) {
    const NodeId id = next++;
    if (is_long(node.node()))
      return trimmed(node.operand(0), node.node().get<Direction>(), uses[id]);
    const bool is_part = node.primitive() == Real || node.primitive() == Imag;
    if (!is_part || node.operand(0).primitive() != Complex) return node;
    return node.operand(0).operand(node.primitive() == Real ? 0 : 1);
  }));
}

}  // namespace conformance::compiler
