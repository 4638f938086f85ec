#include "backends/compiler/passes/simplify.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "backends/compiler/ir/arithmetic.h"
#include "backends/compiler/ir/rewrite.h"

namespace conformance::compiler {
namespace {

using enum Primitive;

/// Double precision is wide enough that rounding these results again to single is harmless.
std::optional<Scalar> fold_floating(Primitive primitive, double x, double y) {
  switch (primitive) {
    case Neg: return -x;
    case Abs: return std::abs(x);
    case Add: return x + y;
    case Sub: return x - y;
    case Mul: return x * y;
    case Div: return x / y;
    case Max: return std::isnan(y) || y > x ? y : x;
    case Equal: return x == y;
    case Less: return x < y;
    case LessEqual: return x <= y;
    case Complex: return std::complex(x, y);
    default: return std::nullopt;
  }
}

std::optional<Scalar> fold_integer(Primitive primitive, std::int64_t x, std::int64_t y) {
  switch (primitive) {
    case And: return x & y;
    case Or: return x | y;
    case Equal: return x == y;
    case Less: return x < y;
    case LessEqual: return x <= y;
    default: return std::nullopt;
  }
}

/// The value of an elementwise node whose operands are constants.
std::optional<Scalar> fold(Value node, const Scalar& x, const Scalar& y) {
  switch (node.primitive()) {
    case Convert:
      // A float beyond an integer's range has no defined value, and a constant would saturate.
      if (is_integer(node.dtype()) && is_inexact(node.operand(0).dtype())) return std::nullopt;
      return x;
    case Real: return x.to_double();
    case Imag: return x.to_complex().imag();
    case Conj: return std::conj(x.to_complex());
    case Not: return node.dtype() == DType::Bool ? Scalar(!x.to_bool()) : Scalar(~x.to_int());
    default: break;
  }
  switch (x.category()) {
    case Category::Bool:
    case Category::Integer: return fold_integer(node.primitive(), x.to_int(), y.to_int());
    case Category::Floating: return fold_floating(node.primitive(), x.to_double(), y.to_double());
    case Category::Complex: break;
  }
  return std::nullopt;
}

bool is_constant(Value value, double number) {
  const Scalar* constant = constant_of(value);
  return constant != nullptr && *constant == Scalar(number).to(constant->category());
}

/// Whether every value of `from` is a value of `to`.
bool holds_exactly(DType from, DType to) {
  return from == DType::Bool ||
         (category_of(from) <= category_of(to) && is_inexact(from) == is_inexact(to) &&
          size_of(real_dtype(from)) < size_of(real_dtype(to))) ||
         (is_floating(from) && real_dtype(to) == from);
}

Value simplify_elementwise(Value node) {
  const Values operands = operands_of(node);
  const Value x = operands.front();
  const Value y = operands.back();
  if (operands.size() <= 2 && constant_of(x) != nullptr && constant_of(y) != nullptr) {
    if (const auto folded = fold(node, *constant_of(x), *constant_of(y)))
      return like(node, *folded);
  }
  switch (node.primitive()) {
    case Convert:
      if (x.dtype() == node.dtype()) return x;
      if (x.primitive() == Convert && holds_exactly(x.operand(0).dtype(), x.dtype())) {
        return convert(x.operand(0), node.dtype());
      }
      return node;
    case Neg:
    case Not:
    case Conj: return x.primitive() == node.primitive() ? x.operand(0) : node;
    // Only -0 leaves every addend alone: -0 + 0 is 0.
    case Add: return is_constant(y, -0.0) ? x : is_constant(x, -0.0) ? y : node;
    case Sub: return is_constant(y, 0.0) ? x : node;
    case Mul: return is_constant(y, 1.0) ? x : is_constant(x, 1.0) ? y : node;
    case Div: return is_constant(y, 1.0) ? x : node;
    case And: return is_zero(x) ? x : is_zero(y) ? y : node;
    case Or: return is_zero(x) ? y : is_zero(y) ? x : node;
    case Select:
      if (constant_of(x) != nullptr) return is_zero(x) ? y : operands[1];
      return operands[1] == y ? y : node;
    case Real: return x.primitive() == Complex ? x.operand(0) : node;
    case Imag: return x.primitive() == Complex ? x.operand(1) : node;
    case Complex:
      return x.primitive() == Real && y.primitive() == Imag && x.operand(0) == y.operand(0)
                 ? x.operand(0)
                 : node;
    default: return node;
  }
}

Value simplify_slice(Value node) {
  const Value whole = node.operand(0);
  const Window& window = node.node().get<Window>();
  if (whole.primitive() == Embed && whole.node().get<Window>() == window &&
      whole.operand(1).type() == node.type()) {
    return whole.operand(1);
  }
  if (whole.primitive() == Concat && whole.node().get<Axis>().index == window.axis &&
      window.step == 1) {
    Size start;
    for (const Value part : operands_of(whole)) {
      if (start == window.start && part.type() == node.type()) return part;
      start = start + part.sizes()[window.axis];
    }
  }
  return node;
}

bool is_empty(Value value) { return std::ranges::count(value.sizes(), 0) > 0; }

Value simplify_movement(Value node) {
  const Value x = node.operand(0);
  const Primitive primitive = node.primitive();
  if (constant_of(x) != nullptr && (node.node().operands.size() == 1 || primitive == Gather)) {
    return like(node, *constant_of(x));
  }
  switch (primitive) {
    case Reshape: return x.primitive() == Reshape ? reshape(x.operand(0), node.sizes()) : node;
    case Broadcast:
      return x.primitive() == Broadcast ? broadcast(x.operand(0), node.sizes()) : node;
    case Permute: {
      if (x.primitive() != Permute) return node;
      Axes axes = node.node().get<Axes>();
      for (int& axis : axes) axis = x.node().get<Axes>()[axis];
      return permute(x.operand(0), axes);
    }
    case Flip: return node.sizes()[node.node().get<Axis>().index] == 1 ? x : node;
    case Slice: return simplify_slice(node);
    case Embed:
    case Scatter: return is_empty(node.operand(1)) ? x : node;
    case Concat: {
      Values parts = operands_of(node);
      std::erase_if(parts, is_empty);
      return concat(parts, node.node().get<Axis>().index);
    }
    default: return node;
  }
}

Value simplify_node(Value node) {
  if (is_empty(node)) return like(node, 0);
  if (is_elementwise(node.primitive())) return simplify_elementwise(node);
  return is_movement(node.primitive()) ? simplify_movement(node) : node;
}

}  // namespace

Graph simplify(const Graph& graph) { return rewrite(graph, simplify_node); }

}  // namespace conformance::compiler
