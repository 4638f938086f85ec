#include "backends/compiler/passes/lower_complex.h"

#include <algorithm>

#include "backends/compiler/ir/arithmetic.h"
#include "backends/compiler/ir/rewrite.h"

namespace conformance::compiler {
namespace {

using enum Primitive;
using formulas::Parts;

/// A lowered complex value is a `Complex` node, or else is in memory.
Parts split(Value z) {
  if (z.primitive() == Complex) return {z.operand(0), z.operand(1)};
  return {real(z), imag(z)};
}

Value join(Parts z) { return make_complex(z.re, z.im); }

/// For an operation that is linear over the reals. Masks and indices serve both parts.
Value lower_part_by_part(Value node) {
  const auto on = [&](Value Parts::* part) {
    Values operands = operands_of(node);
    for (Value& operand : operands) {
      if (is_complex(operand.dtype())) operand = split(operand).*part;
    }
    // Moving a known zero keeps it known, which spares half of a later product.
    if (is_movement(node.primitive()) && operands.size() == 1 && is_zero(operands[0])) {
      return node.builder().constant({operands[0].dtype(), node.sizes()},
                                     *constant_of(operands[0]));
    }
    return repeat_on(node, operands, real_dtype(node.dtype()));
  };
  return join({on(&Parts::re), on(&Parts::im)});
}

Value lower_conversion(Value node) {
  const Parts z = split(node.operand(0));
  if (node.dtype() == DType::Bool) return convert(z.re, DType::Bool) | convert(z.im, DType::Bool);
  const Value re = convert(z.re, real_dtype(node.dtype()));
  if (!is_complex(node.dtype())) return re;
  return join({re, is_complex(node.operand(0).dtype()) ? convert(z.im, re.dtype()) : like(re, 0)});
}

Value lower_fold(Value node) {
  const Fold& fold = node.node().get<Fold>();
  if (fold.combiner == Combiner::Sum) return lower_part_by_part(node);
  const Parts z = split(node.operand(0));
  const auto component = [&](int index) {
    return node.builder().add(node.primitive(), {z.re.dtype(), node.sizes()}, {z.re, z.im},
                              Fold{Combiner::ComplexProduct, fold.axes, index});
  };
  return join({component(0), component(1)});
}

Value lower_node(Value node, formulas::Range range) {
  const Values operands = operands_of(node);
  const auto complex = [](Value value) { return is_complex(value.dtype()); };
  if (is_linear_algebra(node.primitive())) return node;
  if (!complex(node) && std::ranges::none_of(operands, complex)) return node;
  const auto z = [&] { return split(operands[0]); };
  const auto w = [&] { return split(operands[1]); };
  switch (node.primitive()) {
    case Input:
    case Complex: return node;
    case Constant: {
      const std::complex<double> number = constant_of(node)->to_complex();
      const Type part{real_dtype(node.dtype()), node.sizes()};
      return join({node.builder().constant(part, number.real()),
                   node.builder().constant(part, number.imag())});
    }
    case Convert: return lower_conversion(node);
    case Real: return z().re;
    case Imag: return z().im;
    case Conj: {
      const Value im = z().im;
      return join({z().re, is_zero(im) ? like(im, -constant_of(im)->to_double()) : -im});
    }
    case Abs: return formulas::modulus(z(), range);
    case Equal: return equal(z().re, w().re) & equal(z().im, w().im);
    case Mul: return join(formulas::multiply(z(), w()));
    case Div: return join(formulas::divide(z(), w(), range));
    case Pow: return join(formulas::power(z(), w()));
    case Reduce:
    case Scan: return lower_fold(node);
    case Neg:
    case Add:
    case Sub:
    case Select:
    case ScatterAdd: return lower_part_by_part(node);
    default:
      if (is_movement(node.primitive())) return lower_part_by_part(node);
      return join(formulas::elementary(node.primitive(), z()));
  }
}

}  // namespace

Graph lower_complex(const Graph& graph, formulas::Range range) {
  return rewrite(graph, [&](Value node) { return lower_node(node, range); });
}

}  // namespace conformance::compiler
