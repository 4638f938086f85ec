#include "backends/compiler/ir/rewrite.h"

namespace conformance::compiler {

Graph rewrite(const Graph& graph, const Rule& rule) {
  Builder builder(graph.inputs);
  Values rewritten;
  rewritten.reserve(graph.nodes.size());
  for (Node node : graph.nodes) {
    for (NodeId& operand : node.operands) operand = rewritten[operand].id();
    rewritten.push_back(rule(builder.add(std::move(node))));
  }
  for (const Output& output : graph.outputs) builder.output(rewritten[output.node], output.strides);
  return builder.finish();
}

Values operands_of(Value node) {
  Values operands;
  for (const NodeId operand : node.node().operands) operands.emplace_back(node.builder(), operand);
  return operands;
}

Value repeat_on(Value node, const Values& operands, DType dtype) {
  return node.builder().add(node.primitive(), {dtype, node.sizes()}, operands,
                            node.node().attribute);
}

}  // namespace conformance::compiler
