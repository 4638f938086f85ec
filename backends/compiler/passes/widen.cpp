#include "backends/compiler/passes/widen.h"

#include "backends/compiler/ir/rewrite.h"

namespace conformance::compiler {
namespace {

bool is_logical(const Node& node) {
  using enum Primitive;
  if (node.primitive == Reduce) {
    const Combiner combiner = node.get<Fold>().combiner;
    return combiner == Combiner::Max || combiner == Combiner::Min;
  }
  return node.primitive == Not || (node.primitive >= And && node.primitive <= Equal);
}

Value widen_node(Value node) {
  if (only_moves(node.primitive())) return node;
  const DType narrow = node.operand(0).dtype();
  const bool counts = narrow == DType::Bool && !is_logical(node.node());
  if (!counts && !is_half_width(narrow)) return node;

  const auto wide = [&](DType dtype) {
    return counts && dtype == DType::Bool ? DType::Int32 : arithmetic_dtype(dtype);
  };
  Values operands = operands_of(node);
  for (Value& operand : operands) operand = convert(operand, wide(operand.dtype()));
  const DType dtype = is_comparison(node.primitive()) ? DType::Bool : wide(node.dtype());
  return convert(repeat_on(node, operands, dtype), node.dtype());
}

}  // namespace

Graph widen(const Graph& graph) { return rewrite(graph, widen_node); }

}  // namespace conformance::compiler
