#include <fmt/ranges.h>

#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/pointwise.h"
#include "backends/compiler/lowerings/shapes.h"

namespace conformance::compiler::frontend {
namespace {

Pointwise operand_of(const Call& call) { return Pointwise::of_floats({call.tensor("self")}); }

Value clamped(Value x, double low, double high) {
  return minimum(maximum(x, like(x, low)), like(x, high));
}

Tensor exponential_unit(const Call& call, double alpha, double scale, double input_scale,
                        double slope_scale) {
  const Pointwise in = operand_of(call);
  const Value x = in[0];
  const Value slope = select(x <= 0, exp(x * slope_scale) * (alpha * scale * slope_scale), scale);
  return in.result(with_derivative(
      select(x <= 0, expm1(x * input_scale) * (alpha * scale), x * scale), x, slope));
}

Tensor lower_elu(Call& call) {
  const double input_scale = real_of(call, "input_scale", 1);
  return exponential_unit(call, real_of(call, "alpha", 1), real_of(call, "scale", 1), input_scale,
                          input_scale);
}

Tensor lower_celu(Call& call) {
  const double alpha = real_of(call, "alpha", 1);
  require(alpha != 0, "alpha cannot be 0");
  // Eager's backward rounds alpha to a float32, in every dtype.
  return exponential_unit(call, alpha, 1, 1 / alpha, 1.0 / static_cast<float>(alpha));
}

Tensor lower_selu(Call& call) {
  return exponential_unit(call, 1.6732632423543772, 1.0507009873554805, 1, 1);
}

Tensor lower_leaky_relu(Call& call) {
  const Pointwise in = operand_of(call);
  const Value slope = in.coefficient(call.number("negative_slope", 0.01));
  return in.result(
      with_derivative(select(in[0] > 0, in[0], in[0] * slope), in[0], select(in[0] > 0, 1, slope)));
}

Tensor lower_prelu(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor weight = call.tensor("weight");
  const Size count = product(weight.sizes());
  require(self.dtype() == weight.dtype() && weight.rank() <= 1, "its weight does not match");
  Sizes upright(self.rank(), 1);
  if (count != 1) {
    require(self.rank() > 1 && call.guards().unify(count, self.sizes()[1]),
            "it needs a weight for each channel");
    upright[1] = count;
  }
  const auto in = Pointwise::of_floats({self, reshaped(weight, upright)});
  const Value passes = in[0] > 0;
  return in.result(surrogate(select(passes, in[0], in[0] * in[1]),
                             (in[0] * detach(select(passes, 1, in[1]))) +
                                 select(passes, 0, in[1] * detach(select(passes, 0, in[0])))));
}

Tensor lower_hardtanh(Call& call) {
  const double low = real_of(call, "min_val", -1);
  const double high = real_of(call, "max_val", 1);
  const Tensor self = call.tensor("self");
  lower_only_if(low <= high && self.dtype() > DType::UInt8 && !is_complex(self.dtype()),
                "its bounds or its dtype are unusual");
  const Category kind = category_of(self.dtype());
  return call("clamp", self, Scalar(low).to(kind), Scalar(high).to(kind));
}

Tensor lower_relu6(Call& call) { return call("hardtanh", call.tensor("self"), 0, 6); }

Tensor lower_hardsigmoid(Call& call) {
  const Pointwise in = operand_of(call);
  const Value x = in[0];
  return in.result(surrogate(clamped(x + 3, 0, 6) / 6, select((x > -3) & (x < 3), x / 6, 0)));
}

Tensor lower_hardswish(Call& call) {
  const Pointwise in = operand_of(call);
  const Value x = in[0];
  const Value slope = select(x <= -3, 0, select(x < 3, (x / 3) + 0.5, 1));
  return in.result(surrogate(x * clamped(x + 3, 0, 6) / 6, select(x <= -3, 0, x * detach(slope))));
}

template <bool Soft>
Tensor lower_shrink(Call& call) {
  const Pointwise in = operand_of(call);
  lower_only_if(!is_half_width(in.dtype()), "its bound would be rounded");
  const double bound = real_of(call, "lambd", 0.5);
  require(!Soft || bound >= 0, "lambd cannot be negative");
  const Value x = in[0];
  const Value kept = select((x >= -bound) & (x <= bound), 0, x);
  if (!Soft) return in.result(kept);
  return in.result(
      surrogate(select(x > bound, x - bound, select(x < -bound, x + bound, x * 0)), kept));
}

Tensor lower_threshold(Call& call) {
  const Pointwise in = operand_of(call);
  lower_only_if(!is_half_width(in.dtype()), "its bound would be rounded");
  return in.result(select(in[0] <= in.coefficient(call.number("threshold")),
                          in.coefficient(call.number("value")), in[0]));
}

Tensor lower_softplus(Call& call) {
  const Pointwise in = operand_of(call);
  const double beta = real_of(call, "beta", 1);
  const Value scaled = in[0] * beta;
  const Value is_linear = scaled > real_of(call, "threshold", 20);
  return in.result(with_derivative(select(is_linear, in[0], log1p(exp(scaled)) / beta), in[0],
                                   select(is_linear, 1, logistic(scaled))));
}

Tensor lower_mish(Call& call) {
  const Pointwise in = operand_of(call);
  const Value x = in[0];
  const Value gate = tanh(log1p(exp(x)));
  return in.result(with_derivative(x * gate, x, gate + (x * logistic(x) * (1 - (gate * gate)))));
}

Tensor lower_log_sigmoid(Call& call) {
  const Pointwise in = operand_of(call);
  const Value x = in[0];
  const Value y = minimum(x, like(x, 0)) - log1p(exp(-abs(x)));
  return call.scope().make(convert(with_derivative(y, x, logistic(-x)), in.dtype()));
}

Tensor lower_glu(Call& call) {
  const Tensor self = call.tensor("self");
  require(self.rank() > 0, "it does not take a 0-dim tensor");
  const int axis = wrap_axis(call.integer("dim", -1), self.rank());
  const Size half = call.guards().divide(self.sizes()[axis], 2);
  require(half * 2 == self.sizes()[axis], "it cannot halve an odd size");
  const auto in =
      Pointwise::of_floats({sliced(self, {axis}, half), sliced(self, {axis, half}, half)});
  const Value gate = logistic(in[1]);
  return in.result(in[0] * with_derivative(gate, in[1], gate * (1 - gate)));
}

constexpr Lowering table[] = {
    {"elu", "self alpha scale input_scale", lower_elu, "self"},
    {"celu", "self alpha", lower_celu, "self"},
    {"selu", "self", lower_selu, "self"},
    {"leaky_relu", "self negative_slope", lower_leaky_relu, "self"},
    {"prelu", "self weight", lower_prelu, "self weight"},
    {"hardtanh", "self min_val max_val", lower_hardtanh, composite},
    {"relu6", "self", lower_relu6, composite},
    {"hardsigmoid", "self", lower_hardsigmoid, "self"},
    {"hardswish", "self", lower_hardswish, "self"},
    {"hardshrink", "self lambd", lower_shrink<false>, "self"},
    {"softshrink", "self lambd", lower_shrink<true>, "self"},
    {"threshold", "self threshold value", lower_threshold, "self"},
    {"softplus", "self beta threshold", lower_softplus, "self"},
    {"mish", "self", lower_mish, "self"},
    {"log_sigmoid", "self", lower_log_sigmoid, "self"},
    {"glu", "self dim", lower_glu, "self"},
};

}  // namespace

std::span<const Lowering> activation_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
