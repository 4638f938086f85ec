#include "backends/compiler/passes/differentiate.h"

#include <numbers>

#include "backends/compiler/ir/arithmetic.h"

namespace conformance::compiler {
namespace {

using enum Primitive;

Value sum_over(Value value, const Axes& axes) {
  return broadcast(reduce(Combiner::Sum, value, axes), value.sizes());
}

Value suffix_sums(Value value, int axis) {
  return flip(scan(Combiner::Sum, flip(value, axis), axis), axis);
}

/// `h` times the product of the other elements. A zero, an infinity or a NaN cannot be divided out.
Value transpose_product(Value y, Value h) {
  const Value x = y.operand(0);
  const Axes& axes = y.node().get<Fold>().axes;
  const auto no_other = [&](Value test) {
    const Value count = convert(test, DType::Int64);
    return equal(sum_over(count, axes), count);
  };
  const auto product_of = [&](Value factors) {
    return broadcast(reduce(Combiner::Product, factors, axes), x.sizes());
  };
  const Value zero = equal(x, 0);
  const Value nonzero = select(zero, 1, x);
  const Value wild = ~is_finite(x);
  const Value others = select(wild & no_other(wild), product_of(select(wild, 1, nonzero)),
                              product_of(nonzero) / nonzero);
  return select(no_other(zero), broadcast(h, x.sizes()) * others, 0);
}

/// Past the first zero no element matters, and that zero acts as a one on its own gradient.
Value transpose_running_product(Value y, Value h) {
  const Value x = y.operand(0);
  const int axis = y.node().get<Fold>().axes[0];
  if (x.sizes()[axis] == 1) return h;
  const Value zero = equal(x, 0);
  const Value zeros = scan(Combiner::Sum, convert(zero, DType::Int64), axis);
  const Value first = zero & equal(zeros, 1);
  const Value without_first = scan(Combiner::Product, select(first, 1, x), axis);
  const auto sums_with = [&](int count, Value products) {
    return suffix_sums(select(equal(zeros, count), h * products, 0), axis);
  };
  return select(equal(zeros, 0), sums_with(0, y) / x,
                select(first, sums_with(1, without_first), 0));
}

/// `h` times the complex derivative of `y` by one operand, or null if `y` is not holomorphic. These
/// are the formulas of real calculus: `pull_back` conjugates around them.
Value transpose_derivative(Value y, int operand, Value h) {
  using std::numbers::ln10, std::numbers::ln2;
  const Value x = y.operand(operand);
  switch (y.primitive()) {
    case Sqrt: return h / (y * 2);
    case Exp: return h * y;
    case Exp2: return h * y * ln2;
    case Expm1: return h * (y + 1);
    case Log: return h / x;
    case Log2: return h / (x * ln2);
    case Log10: return h / (x * ln10);
    case Log1p: return h / (x + 1);
    case Sin: return h * cos(x);
    case Cos: return h * -sin(x);
    case Tan: return h * (1 + (y * y));
    case Sinh: return h * cosh(x);
    case Cosh: return h * sinh(x);
    case Tanh: return h * (1 - (y * y));
    case Asin: return h / sqrt(-(x * x) + 1);
    case Acos: return -h / sqrt(-(x * x) + 1);
    case Atan: return h / ((x * x) + 1);
    case Asinh: return h / sqrt((x * x) + 1);
    case Acosh: return h / (is_complex(x.dtype()) ? sqrt(x + 1) * sqrt(x - 1) : sqrt((x * x) - 1));
    case Atanh: return h / (1 - (x * x));
    case Erf: return h * exp(-(x * x)) * (2 * std::numbers::inv_sqrtpi);
    case Mul: return h * y.operand(1 - operand);
    case Div: return operand == 0 ? h / y.operand(1) : -(h / x) * y;
    case Fma: return operand == 2 ? h : h * y.operand(1 - operand);
    case Pow: {
      const Value base = y.operand(0);
      const Value exponent = y.operand(1);
      if (operand == 0)
        return select(equal(exponent, 0), 0, h * (exponent * pow(base, exponent - 1)));
      return h * select(equal(base, 0) & (real(exponent) >= 0), 0, y * log(base));
    }
    case Matmul: {
      const Value other = transpose(y.operand(1 - operand), 1, 2);
      return operand == 0 ? matmul(h, other) : matmul(other, h);
    }
    case Reduce: return transpose_product(y, h);
    case Scan: return transpose_running_product(y, h);
    default: return {};
  }
}

Value pull_back_modulus(Value y, Value g) {
  const Value z = y.operand(0);
  if (!is_complex(z.dtype())) return g * sign(z);
  const Value length = select(equal(y, 0), 1, y);
  return make_complex(g * (real(z) / length), g * (imag(z) / length));
}

Value pull_back_movement(Value y, int operand, Value g) {
  const Node& node = y.node();
  const Value x = y.operand(operand);
  switch (node.primitive) {
    case Reshape: return reshape(g, x.sizes());
    case Permute: return permute(g, inverse(node.get<Axes>()));
    case Broadcast: {
      Axes repeated = all_axes(x.rank());
      std::erase_if(repeated, [&](int axis) { return x.sizes()[axis] == y.sizes()[axis]; });
      return reduce(Combiner::Sum, g, repeated);
    }
    case Slice: return embed(like(x, 0), g, node.get<Window>());
    case Embed: {
      const Window& window = node.get<Window>();
      if (operand == 0) return embed(g, like(y.operand(1), 0), window);
      return slice(g, window, x.sizes()[window.axis]);
    }
    case Flip: return flip(g, node.get<Axis>().index);
    case Concat: {
      Window window{node.get<Axis>().index};
      for (int before = 0; before < operand; ++before) {
        window.start = window.start + y.operand(before).sizes()[window.axis];
      }
      return slice(g, window, x.sizes()[window.axis]);
    }
    case Gather: return scatter_add(like(x, 0), y.operand(1), g, node.get<Axis>().index);
    default:
      if (operand == 2) return gather(g, y.operand(1), node.get<Axis>().index);
      if (node.primitive == ScatterAdd) return g;
      return scatter(g, y.operand(1), like(y.operand(2), 0), node.get<Axis>().index);
  }
}

/// What the gradient `g` of `y` adds to that of one of its operands; null for nothing. At a kink it
/// picks what PyTorch picks.
Value pull_back(Value y, int operand, Value g) {
  const Value x = y.operand(operand);
  const Primitive primitive = y.primitive();
  if (is_movement(primitive) || primitive == ScatterAdd) return pull_back_movement(y, operand, g);
  switch (primitive) {
    case Detach: return {};
    case Surrogate: return operand == 1 ? g : Value();
    case Convert: return convert(g, x.dtype());
    case Neg: return -g;
    case Add: return g;
    case Sub: return operand == 0 ? g : -g;
    case Select: return operand == 1 ? select(y.operand(0), g, 0) : select(y.operand(0), 0, g);
    case Complex: return operand == 0 ? real(g) : imag(g);
    case Real: return make_complex(g, like(g, 0));
    case Imag: return make_complex(like(g, 0), g);
    case Conj: return conj(g);
    case Fft: {
      const bool is_forward = y.node().get<Direction>() == Direction::Forward;
      return fft(g, is_forward ? Direction::Backward : Direction::Forward);
    }
    case Abs: return pull_back_modulus(y, g);
    case Rem: return operand == 0 ? g : -g * round((y.operand(0) - y) / x);
    case Hypot: return g * (x / y);
    case Copysign: return operand == 0 ? g * select(equal(x, 0), 0, y / x) : Value();
    case Atan2: {
      const Value other = y.operand(1 - operand);
      const Value length = hypot(y.operand(0), y.operand(1));
      return select(equal(length, 0), 0, (operand == 0 ? g : -g) * (other / length) / length);
    }
    case Max:
    case Min: {
      const Value other = y.operand(1 - operand);
      const Value loses = primitive == Max ? x < other : x > other;
      return select(loses, 0, select(equal(x, other), g * 0.5, g));
    }
    case Reduce:
    case Scan: {
      const Fold& fold = y.node().get<Fold>();
      if (fold.combiner == Combiner::Product) break;
      if (primitive == Scan) return suffix_sums(g, fold.axes[0]);
      if (fold.combiner == Combiner::Sum) return broadcast(g, x.sizes());
      const Value winners = convert(equal(x, broadcast(y, x.sizes())), x.dtype());
      return broadcast(g, x.sizes()) / sum_over(winners, fold.axes) * winners;
    }
    default: break;
  }
  // The conjugate convention, for every holomorphic primitive: g conj(f') = conj(conj(g) f').
  const Value transposed = transpose_derivative(y, operand, conj(g));
  return transposed ? conj(transposed) : transposed;
}

/// A gradient that is zero but for one window.
bool is_padded(Value value) {
  return value.primitive() == Embed && is_zero(value.operand(0)) &&
         value.node().get<Window>().step == 1;
}

/// The sum of two gradients. The parts of a complex number and the halves of an axis get theirs
/// apart, and are joined rather than padded with zeros and added.
Value add_gradients(Value left, Value right) {
  if (is_zero(left)) return right;
  if (is_zero(right)) return left;
  if (left.primitive() == Complex && right.primitive() == Complex) {
    return make_complex(add_gradients(left.operand(0), right.operand(0)),
                        add_gradients(left.operand(1), right.operand(1)));
  }
  if (is_padded(left) && is_padded(right)) {
    if (left.node().get<Window>().start != 0) std::swap(left, right);
    const Window& first = left.node().get<Window>();
    const Size& middle = left.operand(1).sizes()[first.axis];
    if (first.start == 0 && right.node().get<Window>() == Window{first.axis, middle} &&
        middle + right.operand(1).sizes()[first.axis] == left.sizes()[first.axis]) {
      return concat({left.operand(1), right.operand(1)}, first.axis);
    }
  }
  return left + right;
}

}  // namespace

void Gradients::accumulate(Value node, Value gradient) {
  Value& sum = gradients_[node.id()];
  sum = sum ? add_gradients(sum, gradient) : gradient;
}

void Gradients::propagate(NodeId first) {
  while (next_ > first) {
    const Value node(builder_, --next_);
    const Value gradient = of(node);
    if (!gradient) continue;
    for (int index = 0; index < std::ssize(node.node().operands); ++index) {
      const Value operand = node.operand(index);
      if (!is_inexact(operand.dtype()) || operand.primitive() == Constant) continue;
      if (const Value share = pull_back(node, index, gradient)) accumulate(operand, share);
    }
  }
}

}  // namespace conformance::compiler
