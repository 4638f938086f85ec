#include "backends/compiler/passes/narrow.h"

#include "backends/compiler/passes/rewrite.h"

namespace conformance::compiler {
namespace {

DType single(DType dtype) {
  if (dtype == DType::Float64) return DType::Float32;
  return dtype == DType::Complex128 ? DType::Complex64 : dtype;
}

/// Widening is exact, so narrowing undoes it.
Value narrowed(Value value) {
  const DType dtype = single(value.dtype());
  if (dtype == value.dtype()) return value;
  const bool widened = value.primitive() == Primitive::Convert && value.operand(0).dtype() == dtype;
  return widened ? value.operand(0) : convert(value, dtype);
}

}  // namespace

Graph narrow(const Graph& graph) {
  return rewrite(graph, [](Value node) {
    if (is_source(node.primitive())) return node;
    Values operands = operands_of(node);
    for (Value& operand : operands) operand = narrowed(operand);
    return convert(repeat_on(node, operands, single(node.dtype())), node.dtype());
  });
}

}  // namespace conformance::compiler
