#include <numbers>

#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/pointwise.h"

namespace conformance::compiler::frontend {
namespace {

using enum Primitive;

template <Primitive Function>
Tensor lower_function(Call& call) {
  const auto in = Pointwise::to_inexact({call.tensor("self")});
  if (Function == Erf) in.require_real();
  return in.result(compiler::apply(Function, {in[0]}));
}

template <Primitive Function>
Tensor lower_binary(Call& call) {
  const auto in = Pointwise::to_floating({call.tensor("self"), call.tensor("other")});
  return in.result(compiler::apply(Function, {in[0], in[1]}));
}

Tensor lower_rsqrt(Call& call) {
  const auto in = Pointwise::to_inexact({call.tensor("self")});
  const Value y = 1 / sqrt(in[0]);
  return in.result(with_derivative(y, in[0], y * y * y * -0.5));
}

Tensor lower_spherical_bessel_j0(Call& call) {
  const auto in = Pointwise::to_floating({call.tensor("x")});
  const Value x = in[0];
  return in.result(select(equal(x, 0), 1, select(is_infinite(x), 0, sin(x) / x)));
}

/// The poles are on the imaginary axis, where `1 + exp(-z)` cancels but `tanh` stays accurate.
Value complex_sigmoid(Value z) {
  const Value left = real(z) < 0;
  const Value decay = exp(select(left, z, -z));
  return select(abs(real(z)) < 1, (tanh(z * 0.5) + 1) * 0.5, select(left, decay, 1) / (decay + 1));
}

/// The chain rule would multiply zero by infinity where the exponential overflows.
Value sigmoid(Value x) {
  const Value y = is_complex(x.dtype()) ? complex_sigmoid(x) : logistic(x);
  return with_derivative(y, x, y * (1 - y));
}

Tensor lower_sigmoid(Call& call) {
  const auto in = Pointwise::to_inexact({call.tensor("self")});
  return in.result(sigmoid(in[0]));
}

Tensor lower_silu(Call& call) {
  const auto in = Pointwise::to_inexact({call.tensor("self")});
  return in.result(in[0] * sigmoid(in[0]));
}

Tensor lower_relu(Call& call) {
  const Pointwise in({call.tensor("self")});
  in.require_real();
  in.require_numeric();
  return in.result(surrogate(select(in[0] < 0, 0, in[0]), select(in[0] <= 0, 0, in[0])));
}

Tensor lower_gelu(Call& call) {
  using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
  const auto in = Pointwise::to_floating({call.tensor("self")});
  const Value x = in[0];
  const auto approximation = call.get<std::string>("approximate", "none");
  require(approximation == "none" || approximation == "tanh", "approximate must be none or tanh");
  const Value step = approximation == "none"
                         ? erf(x * (sqrt2 / 2))
                         : tanh((x + (x * x * x * 0.044715)) * (sqrt2 * inv_sqrtpi));
  return in.result(x * 0.5 * (step + 1));
}

constexpr Lowering table[] = {
    {"sqrt", "self", lower_function<Sqrt>, "result"},
    {"rsqrt", "self", lower_rsqrt, "result"},
    {"exp", "self", lower_function<Exp>, "result"},
    {"exp2", "self", lower_function<Exp2>, "result"},
    {"expm1", "self", lower_function<Expm1>, "result"},
    {"log", "self", lower_function<Log>, "self"},
    {"log2", "self", lower_function<Log2>, "self"},
    {"log10", "self", lower_function<Log10>, "self"},
    {"log1p", "self", lower_function<Log1p>, "self"},
    {"sin", "self", lower_function<Sin>, "self"},
    {"cos", "self", lower_function<Cos>, "self"},
    {"tan", "self", lower_function<Tan>, "result"},
    {"sinh", "self", lower_function<Sinh>, "self"},
    {"cosh", "self", lower_function<Cosh>, "self"},
    {"tanh", "self", lower_function<Tanh>, "result"},
    {"asin", "self", lower_function<Asin>, "self"},
    {"acos", "self", lower_function<Acos>, "self"},
    {"atan", "self", lower_function<Atan>, "self"},
    {"asinh", "self", lower_function<Asinh>, "self"},
    {"acosh", "self", lower_function<Acosh>, "self"},
    {"atanh", "self", lower_function<Atanh>, "self"},
    {"erf", "self", lower_function<Erf>, "self"},
    {"special.spherical_bessel_j0", "x", lower_spherical_bessel_j0, no_gradient},
    {"atan2", "self other", lower_binary<Atan2>, "self other"},
    {"hypot", "self other", lower_binary<Hypot>, "self:self other:other result"},
    {"sigmoid", "self", lower_sigmoid, "result"},
    {"silu", "self", lower_silu, "self"},
    {"relu", "self", lower_relu, "result"},
    {"gelu", "self * approximate", lower_gelu, "self"},
};

}  // namespace

std::span<const Lowering> elementary_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
