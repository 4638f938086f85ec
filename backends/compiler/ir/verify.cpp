#include "backends/compiler/ir/verify.h"

#include <algorithm>

#include <fmt/format.h>

#include "program/elements.h"
#include "program/error.h"

namespace conformance::compiler {
namespace {

using Types = std::vector<Type>;

Types operand_types(const Graph& graph, const Node& node) {
  Types types;
  for (const NodeId operand : node.operands) types.push_back(graph[operand].type);
  return types;
}

bool agree_off_axis(Type left, const Type& right, int axis) {
  if (axis < 0 || axis >= left.rank() || left.rank() != right.rank()) return false;
  left.sizes[axis] = right.sizes[axis];
  return left == right;
}

bool lies_within(const Window& window, const Type& part, const Type& whole) {
  if (!agree_off_axis(part, whole, window.axis) || window.step < 1) return false;
  const Size& length = part.sizes[window.axis];
  const Size slack = whole.sizes[window.axis] - 1 - window.start - ((length - 1) * window.step);
  return length == 0 || !slack.is_constant() || slack.constant() >= 0;
}

bool elementwise_is_typed(const Node& node, const Types& operands) {
  using enum Primitive;
  const Type& type = node.type;
  const auto all = [&](std::size_t count, DType dtype) {
    return operands == Types(count, {dtype, type.sizes});
  };
  const DType last = operands.back().dtype;
  switch (node.primitive) {
    case Convert: return all(1, last);
    case Abs:
    case Real:
    case Imag: return all(1, last) && type.dtype == real_dtype(last);
    case Complex: return is_complex(type.dtype) && all(2, real_dtype(type.dtype));
    case Conj:
    case Detach: return all(1, type.dtype);
    case Select: return operands == Types{{DType::Bool, type.sizes}, type, type};
    case Fma: return all(3, type.dtype);
    case Equal:
    case Less:
    case LessEqual: return type.dtype == DType::Bool && all(2, last);
    default: return all(node.primitive < Add ? 1 : 2, type.dtype);
  }
}

bool is_typed(const Graph& graph, const Node& node) {
  using enum Primitive;
  const Type& type = node.type;
  const Types operands = operand_types(graph, node);
  if (is_source(node.primitive) != operands.empty()) return false;
  if (is_elementwise(node.primitive)) return elementwise_is_typed(node, operands);
  Type expected = operands.empty() ? type : operands[0];
  switch (node.primitive) {
    case Input: return graph.inputs.at(node.get<InputIndex>().index).type == type;
    case Constant: return round_to(type.dtype, node.get<Scalar>()) == node.get<Scalar>();
    case Iota: return type.dtype == DType::Int64 && node.get<Axis>().index < type.rank();
    case SizeOf: return type.dtype == DType::Int64;
    case Reshape:
      return expected.dtype == type.dtype && product(expected.sizes) == product(type.sizes);
    case Permute:
      expected.sizes.clear();
      for (const int axis : node.get<Axes>()) expected.sizes.push_back(operands[0].sizes.at(axis));
      return expected == type && type.rank() == operands[0].rank();
    case Broadcast:
      for (int axis = 0; axis < std::min(type.rank(), expected.rank()); ++axis) {
        if (expected.sizes[axis] == 1) expected.sizes[axis] = type.sizes[axis];
      }
      return expected == type;
    case Slice: return lies_within(node.get<Window>(), type, operands[0]);
    case Embed: return expected == type && lies_within(node.get<Window>(), operands.at(1), type);
    case Flip: return agree_off_axis(expected, type, node.get<Axis>().index) && expected == type;
    case Concat: {
      const int axis = node.get<Axis>().index;
      Size length;
      for (const Type& part : operands) {
        if (!agree_off_axis(part, type, axis)) return false;
        length = length + part.sizes[axis];
      }
      return length == type.sizes[axis];
    }
    case Gather:
      return agree_off_axis(expected, type, node.get<Axis>().index) &&
             operands.at(1) == Type{DType::Int64, type.sizes};
    case Scatter:
    case ScatterAdd:
      return expected == type && agree_off_axis(operands.at(2), type, node.get<Axis>().index) &&
             operands[1] == Type{DType::Int64, operands[2].sizes};
    case Reduce:
      for (const int axis : node.get<Fold>().axes) expected.sizes.at(axis) = 1;
      return expected == type;
    case Scan: return expected == type && node.get<Fold>().axes.size() == 1;
    case Matmul: {
      if (type.rank() != 3 || expected.rank() != 3) return false;
      const Size& inner = expected.sizes[2];
      return operands == Types{{type.dtype, {type.sizes[0], type.sizes[1], inner}},
                               {type.dtype, {type.sizes[0], inner, type.sizes[2]}}};
    }
    case Fft: return expected == type && is_complex(type.dtype) && type.rank() > 0;
    case Argsort: return type == Type{DType::Int64, expected.sizes} && type.rank() > 0;
    case Substitute:
      expected.sizes.at(2) = expected.sizes.at(2) - expected.sizes[1];
      [[fallthrough]];
    case Eliminate: return expected == type && type.rank() == 3;
    case Cholesky: return expected == type && type.rank() == 3 && type.sizes[1] == type.sizes[2];
    default: return false;
  }
}

bool is_lowered(const Graph& graph, const Node& node) {
  using enum Primitive;
  const Primitive primitive = node.primitive;
  if (primitive == Conj || primitive == Detach || primitive == Surrogate) return false;
  if (is_source(primitive) || (primitive >= Complex && primitive <= Imag)) return true;
  const DType dtype = graph[node.operands[0]].type.dtype;
  if (is_linear_algebra(primitive)) return is_inexact(dtype) && !is_half_width(dtype);
  if (is_complex(dtype) || is_complex(node.type.dtype)) return false;
  if (only_moves(primitive)) return true;
  if (dtype != DType::Bool) return !is_half_width(dtype);
  return primitive == Not || (primitive >= And && primitive <= Equal) || primitive == Reduce;
}

[[noreturn]] void reject(const Graph& graph, NodeId id, std::string_view reason) {
  throw InternalError(fmt::format("{} {}: %{} in\n{}", graph[id].primitive, reason, id, graph));
}

}  // namespace

void verify(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const NodeId operand : graph[id].operands) {
      if (operand < 0 || operand >= id) reject(graph, id, "comes before its operand");
    }
    if (!is_typed(graph, graph[id])) reject(graph, id, "is ill-typed");
  }
  for (const Output& output : graph.outputs) {
    if (output.strides.size() != graph[output.node].type.sizes.size()) {
      reject(graph, output.node, "is an output without one stride per axis");
    }
  }
}

void verify_lowered(const Graph& graph) {
  verify(graph);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!is_lowered(graph, graph[id])) reject(graph, id, "is not lowered");
  }
}

}  // namespace conformance::compiler
