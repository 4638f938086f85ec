#include "backends/compiler/loops/traits.h"

#include <algorithm>

#include "backends/compiler/ir/builder.h"
#include "backends/compiler/loops/reindex.h"
#include "backends/compiler/loops/sizes.h"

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

int last_long_axis(const Sizes& sizes) {
  int axis = static_cast<int>(sizes.size()) - 1;
  while (axis >= 0 && sizes[axis] == 1) --axis;
  return axis;
}

/// The axis of `to` whose steps are those of `axis` in `from`.
int reshaped_axis(const Sizes& from, int axis, const Sizes& to) {
  const Size step = product({from.begin() + axis + 1, from.end()});
  Size reach = 1;
  for (int other = static_cast<int>(to.size()) - 1; other >= 0; --other) {
    if (reach == step && to[other] != 1) return other;
    reach = reach * to[other];
  }
  return -1;
}

int near_axis_of(const Graph& graph, const Node& node, const std::vector<Traits>& traits) {
  const Sizes& sizes = node.type.sizes;
  if (node.primitive == Primitive::Input) {
    const Sizes& strides = graph.inputs[node.get<InputIndex>().index].strides;
    for (int axis = 0; axis < node.type.rank(); ++axis) {
      if (strides[axis] == 1 && sizes[axis] != 1) return axis;
    }
  }
  if (is_source(node.primitive)) return -1;
  const int first = traits[node.operands[0]].near_axis;
  switch (node.primitive) {
    case Primitive::Permute: return first < 0 ? -1 : inverse(node.get<Axes>())[first];
    case Primitive::Reshape:
      return first < 0 ? -1 : reshaped_axis(graph[node.operands[0]].type.sizes, first, sizes);
    case Primitive::Broadcast: return -1;
    case Primitive::Slice:
    case Primitive::Flip: return first;
    case Primitive::Matmul: return suits_columns(node, traits) ? 1 : 2;
    default: break;
  }
  if (!is_elementwise(node.primitive)) return last_long_axis(sizes);
  for (const NodeId operand : node.operands) {
    if (traits[operand].near_axis >= 0) return traits[operand].near_axis;
  }
  return -1;
}

}  // namespace

bool suits_columns(const Node& product, const std::vector<Traits>& traits) {
  constexpr double tall = 8;
  return traits[product.operands[0]].near_axis == 1 &&
         estimate(product.type.sizes[1]) > tall * estimate(product.type.sizes[2]);
}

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
    traits.push_back({count < too_many, follows_reduction, input_view(graph, node, traits),
                      near_axis_of(graph, node, traits)});
  }
  return traits;
}

}  // namespace conformance::compiler::loops
