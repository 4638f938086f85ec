#include "backends/compiler/passes/narrow.h"

#include <algorithm>

#include "backends/compiler/ir/rewrite.h"

namespace conformance::compiler {
namespace {

DType single(DType dtype) {
  if (dtype == DType::Float64) return DType::Float32;
  return dtype == DType::Complex128 ? DType::Complex64 : dtype;
}

/// Whether `value` is single, or was until it was widened.
bool fits_single(Value value) {
  const DType dtype = single(value.dtype());
  return dtype == value.dtype() ||
         (value.primitive() == Primitive::Convert && value.operand(0).dtype() == dtype);
}

/// Widening is exact, so narrowing undoes it.
Value narrowed(Value value) {
  const DType dtype = single(value.dtype());
  if (dtype == value.dtype()) return value;
  return fits_single(value) ? value.operand(0) : convert(value, dtype);
}

/// Whether the node rounds nothing in any dtype.
bool is_exact(Value node) {
  using enum Primitive;
  switch (const Primitive primitive = node.primitive()) {
    case Neg:
    case Conj:
    case Floor:
    case Ceil:
    case Round:
    case Trunc:
    case Copysign:
    case Max:
    case Min:
    case Argsort: return true;
    case Abs: return !is_complex(node.operand(0).dtype());
    case Reduce:
    case Scan: {
      const Combiner combiner = node.node().get<Fold>().combiner;
      return combiner == Combiner::Max || combiner == Combiner::Min;
    }
    default: return only_moves(primitive) || is_comparison(primitive);
  }
}

/// What is exact stays so, and data that is only passed through keeps its precision.
bool must_stay_double(Value node, const Values& operands) {
  if (node.primitive() == Primitive::Convert) return true;
  return is_exact(node) && !std::ranges::all_of(operands, fits_single);
}

}  // namespace

Graph narrow(const Graph& graph) {
  return rewrite(graph, [](Value node) {
    Values operands = operands_of(node);
    if (is_source(node.primitive()) || must_stay_double(node, operands)) return node;
    for (Value& operand : operands) operand = narrowed(operand);
    return convert(repeat_on(node, operands, single(node.dtype())), node.dtype());
  });
}

}  // namespace conformance::compiler
