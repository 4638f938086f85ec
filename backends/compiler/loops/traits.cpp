#include "backends/compiler/loops/traits.h"

#include <algorithm>

#include "backends/compiler/loops/reindex.h"

namespace conformance::compiler::loops {
namespace {

constexpr int most_cheap_operations = 4;

std::optional<View> input_view(const Graph& graph, const Node& node,
                               const std::vector<Traits>& traits) {
  if (node.primitive == Primitive::Input) {
    const int index = node.get<InputIndex>().index;
    return whole_view(index, node.type.dtype, graph.inputs[index].strides);
  }
  if (node.operands.empty() || !traits[node.operands[0]].view) return std::nullopt;
  const View& first = *traits[node.operands[0]].view;
  View next{first.buffer, first.offset + 1, first.strides};
  switch (node.primitive) {
    case Primitive::Real: return first;
    case Primitive::Imag: return next;
    case Primitive::Complex:
      return traits[node.operands[1]].view == next ? std::optional(first) : std::nullopt;
    default: return view_of_result(graph, node, first);
  }
}

}  // namespace

bool is_costly(Primitive primitive) {
  return (primitive >= Primitive::Sqrt && primitive <= Primitive::Erf) ||
         (primitive >= Primitive::Div && primitive <= Primitive::Hypot);
}

std::vector<Traits> traits_of(const Graph& graph) {
  constexpr int too_many = most_cheap_operations + 1;
  std::vector<Traits> traits;
  std::vector<int> operations;
  for (const Node& node : graph.nodes) {
    const Primitive primitive = node.primitive;
    const bool is_free = is_source(primitive) || is_reindexing(primitive);
    const bool is_simple = is_elementwise(primitive) && !is_costly(primitive);
    int count = is_free ? 0 : (is_simple ? 1 : too_many);
    bool follows_reduction = primitive == Primitive::Reduce;
    for (const NodeId operand : node.operands) {
      count += operations[operand];
      if (is_elementwise(primitive) || primitive == Primitive::Reshape) {
        follows_reduction |= traits[operand].follows_reduction;
      }
    }
    operations.push_back(std::min(count, too_many));
    traits.push_back({count < too_many, follows_reduction, input_view(graph, node, traits)});
  }
  return traits;
}

}  // namespace conformance::compiler::loops
