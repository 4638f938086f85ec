#include "backends/compiler/loops/widen_sums.h"

#include <algorithm>

#include "backends/compiler/ir/builder.h"
#include "backends/compiler/loops/sizes.h"

namespace conformance::compiler::loops {

Graph widen_sums(Graph graph, bool scans_only) {
  const auto is_long = [&](const Node& node) {
    const bool counts =
        node.primitive == Primitive::Scan || (node.primitive == Primitive::Reduce && !scans_only);
    return counts && node.type.dtype == DType::Float32 &&
           node.get<Fold>().combiner == Combiner::Sum &&
           !is_at_most(folded_count(graph[node.operands[0]].type.sizes, node.get<Fold>().axes),
                       longest_single_sum);
  };
  if (std::ranges::none_of(graph.nodes, is_long)) return graph;
  Builder builder(graph.inputs);
  Values values;
  for (const Node& node : graph.nodes) {
    Values operands;
    for (const NodeId operand : node.operands) operands.push_back(values[operand]);
    if (!is_long(node)) {
      values.push_back(builder.add(node.primitive, node.type, operands, node.attribute));
      continue;
    }
    const Value wide = builder.add(node.primitive, {DType::Float64, node.type.sizes},
                                   {convert(operands[0], DType::Float64)}, node.attribute);
    values.push_back(convert(wide, DType::Float32));
  }
  for (const Output& output : graph.outputs) builder.output(values[output.node], output.strides);
  return builder.finish();
}

}  // namespace conformance::compiler::loops
