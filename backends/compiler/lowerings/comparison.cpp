#include <cmath>

#include <fmt/format.h>

#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/pointwise.h"
#include "backends/compiler/lowerings/shapes.h"

namespace conformance::compiler::frontend {
namespace {

Pointwise both(const Call& call) {
  return Pointwise({call.operand("self"), call.operand("other")});
}

template <bool Equal>
Tensor lower_equality(Call& call) {
  const Pointwise in = both(call);
  return in.result(Equal ? equal(in[0], in[1]) : ~equal(in[0], in[1]));
}

/// `Left` is the operand that goes on the left of the primitive.
template <Primitive Order, int Left = 0>
Tensor lower_ordered(Call& call) {
  const Pointwise in = both(call);
  in.require_real();
  return in.result(compiler::apply(Order, {in[Left], in[1 - Left]}));
}

template <Primitive Connective>
Tensor lower_logical(Call& call) {
  const Pointwise in({call.tensor("self"), call.tensor("other")});
  return in.result(
      compiler::apply(Connective, {convert(in[0], DType::Bool), convert(in[1], DType::Bool)}));
}

Tensor lower_logical_not(Call& call) {
  const Pointwise in({call.tensor("self")});
  return in.result(~convert(in[0], DType::Bool));
}

Value nowhere(Value x) { return x.builder().constant({DType::Bool, x.sizes()}, false); }

Value has_infinite_part(Value z) {
  return is_inexact(z.dtype()) ? is_infinite(real(z)) | is_infinite(imag(z)) : nowhere(z);
}

Value has_finite_parts(Value z) {
  return is_inexact(z.dtype()) ? is_finite(real(z)) & is_finite(imag(z)) : ~nowhere(z);
}

Value has_sign(Value x) { return is_inexact(x.dtype()) ? sign_bit(x) : x < 0; }

template <int Sign>
Value is_infinity(Value x) {
  return is_inexact(x.dtype()) ? equal(x, Sign * infinity) : nowhere(x);
}

template <int Sign>
Tensor lower_is_infinity(Call& call) {
  const Pointwise in({call.tensor("self")});
  in.require_real();
  return in.result(is_infinity<Sign>(in[0]));
}

Value has_no_imaginary_part(Value z) { return equal(imag(z), 0); }

template <Value (*Test)(Value)>
Tensor lower_test(Call& call) {
  const Tensor self = call.tensor("self");
  const Pointwise in({self});
  if (Test == has_sign) in.require_real();
  const bool iterates = Test == is_nan || Test == has_sign;
  return iterates ? in.result(Test(in[0])) : make_like(self, Test(in[0]));
}

Tensor lower_isclose(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor other = call.tensor("other");
  const double relative = call.scalar("rtol", 1e-5).to_double();
  const double absolute = call.scalar("atol", 1e-8).to_double();
  require(self.dtype() == other.dtype(), "{} does not match {}", self.dtype(), other.dtype());
  require(relative >= 0 && absolute >= 0, "a tolerance cannot be negative");
  const Pointwise in({self, other});
  Value close = equal(in[0], in[1]);
  if (call.flag("equal_nan")) close = close | (is_nan(in[0]) & is_nan(in[1]));
  if (relative == 0 && absolute == 0) return in.result(close);
  const auto measured = Pointwise::to_inexact({self, other});
  const Value error = abs(measured[0] - measured[1]);
  return in.result(close | (is_finite(error) & (error <= abs(measured[1] * relative) + absolute)));
}

/// Eager's gradient is zero at a bound that is a number.
Tensor clamp_by_numbers(const Call& call) {
  const Tensor self = call.tensor("self");
  Tensors operands{self};
  for (const std::string_view name : {"min", "max"}) {
    if (call.has(name)) operands.push_back(call.number(name));
  }
  const Pointwise in({self}, result_type(operands));
  in.require_real();
  Value value = in[0];
  Value inside = ~nowhere(value);
  for (const std::string_view name : {"min", "max"}) {
    if (!call.has(name)) continue;
    require_fit(call.number(name), in.dtype());
    const Value bound = Pointwise({self, call.number(name)}, in.dtype())[1];
    inside = inside & (name == "min" ? in[0] > bound : in[0] < bound);
    value = name == "min" ? maximum(value, bound) : minimum(value, bound);
  }
  return in.result(surrogate(value, select(inside, in[0], 0)));
}

Tensor lower_clamp(Call& call) {
  require(call.has("min") || call.has("max"), "it needs a bound");
  if (!call.is_tensor("min") && !call.is_tensor("max")) return clamp_by_numbers(call);
  Tensors operands{call.tensor("self")};
  for (const std::string_view name : {"min", "max"}) {
    if (call.has(name)) operands.push_back(call.tensor(name));
  }
  const Pointwise in(operands);
  in.require_real();
  if (operands.size() == 2)
    return in.result(call.has("min") ? maximum(in[0], in[1]) : minimum(in[0], in[1]));

  // Each bound shares a tie with the value, unless the bounds meet or cross.
  const auto [x, low, high] = std::array{in[0], in[1], in[2]};
  const Value value = minimum(maximum(x, low), high);
  if (!is_inexact(in.dtype())) return in.result(value);
  const Value low_tie = equal(x, low) & (low < high);
  const Value high_tie = equal(x, high) & (low < high);
  // A product with zero would let a gradient that is not finite through.
  const auto share = [](Value operand, Value wins, Value ties) {
    return select(ties, operand * 0.5, select(wins, operand, 0));
  };
  return in.result(
      surrogate(value, share(x, ~((x < low) | (x > high)), low_tie | high_tie) +
                           share(low, (x < low) & (low <= high), low_tie) +
                           share(high, ((x > high) & (low <= high)) | (high < low), high_tie)));
}

/// A NaN gives way to the other operand.
template <Primitive Extreme>
Tensor lower_nan_extreme(Call& call) {
  const Pointwise in({call.tensor("self"), call.tensor("other")});
  in.require_real();
  const Value extreme = compiler::apply(Extreme, {in[0], in[1]});
  if (!is_inexact(in.dtype())) return in.result(extreme);
  return in.result(
      surrogate(select(is_nan(in[0]), in[1], select(is_nan(in[1]), in[0], extreme)), extreme));
}

Tensor lower_heaviside(Call& call) {
  lower_only_if(!call.is_recorded(), "its backward raises");
  const Tensor self = call.tensor("self");
  require(self.dtype() == call.tensor("values").dtype(), "its operands need one dtype");
  const Pointwise in({self, call.tensor("values")});
  in.require_real();
  return in.result(select(equal(in[0], 0), in[1], convert(in[0] > 0, in[0].dtype())));
}

Tensor lower_where(Call& call) {
  const Tensor condition = call.tensor("condition");
  require(condition.dtype() == DType::Bool || condition.dtype() == DType::UInt8,
          "its condition must be bool, not {}", condition.dtype());
  const Tensors operands{condition, call.operand("self"), call.operand("other")};
  const DType dtype = result_type({operands[1], operands[2]});
  const Sizes sizes = Pointwise(operands, dtype).sizes();
  const auto choice = [&](Tensor operand) {
    return broadcast(
        operand.is_number() ? filled({dtype}, operand) : convert(operand.value(), dtype), sizes);
  };
  const Value test = broadcast(convert(condition.value(), DType::Bool), sizes);
  return call.scope().make(select(test, choice(operands[1]), choice(operands[2])),
                           pointwise_strides(sizes, operands, {DType::Bool, dtype, dtype}));
}

Tensor lower_masked_fill(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor mask = call.tensor("mask");
  const Tensor value = call.operand("value");
  require(mask.dtype() == DType::Bool, "its mask must be bool, not {}", mask.dtype());
  require(value.rank() == 0, "its value must have no dimension");
  require_fit(value, self.dtype());
  const Sizes sizes = broadcast_sizes(call.guards(), self.sizes(), mask.sizes());
  return call.scope().make(select(broadcast(mask.value(), sizes),
                                  broadcast(convert(value.value(), self.dtype()), sizes),
                                  broadcast(self.value(), sizes)));
}

constexpr Lowering table[] = {
    {"eq", "self other", lower_equality<true>},
    {"ne", "self other", lower_equality<false>},
    {"lt", "self other", lower_ordered<Primitive::Less>},
    {"le", "self other", lower_ordered<Primitive::LessEqual>},
    {"gt", "self other", lower_ordered<Primitive::Less, 1>},
    {"ge", "self other", lower_ordered<Primitive::LessEqual, 1>},
    {"maximum", "self other", lower_ordered<Primitive::Max>, "self other"},
    {"minimum", "self other", lower_ordered<Primitive::Min>, "self other"},
    {"logical_and", "self other", lower_logical<Primitive::And>, no_gradient},
    {"logical_or", "self other", lower_logical<Primitive::Or>, no_gradient},
    {"logical_xor", "self other", lower_logical<Primitive::Xor>, no_gradient},
    {"logical_not", "self", lower_logical_not, no_gradient},
    {"isnan", "self", lower_test<is_nan>},
    {"isinf", "self", lower_test<has_infinite_part>},
    {"isfinite", "self", lower_test<has_finite_parts>},
    {"signbit", "self", lower_test<has_sign>},
    {"isposinf", "self", lower_is_infinity<1>},
    {"isneginf", "self", lower_is_infinity<-1>},
    {"isreal", "self", lower_test<has_no_imaginary_part>},
    {"isclose", "self other rtol atol equal_nan", lower_isclose},
    {"clamp", "self min max", lower_clamp, "self min max"},
    {"clamp_min", "self min", lower_clamp, "self min"},
    {"clamp_max", "self max", lower_clamp, "self max"},
    {"fmax", "self other", lower_nan_extreme<Primitive::Max>, "self other"},
    {"fmin", "self other", lower_nan_extreme<Primitive::Min>, "self other"},
    {"heaviside", "self values", lower_heaviside},
    {"where", "condition self other", lower_where, "condition"},
    {"masked_fill", "self mask value", lower_masked_fill, "mask", Overlaps::Any},
};

}  // namespace

std::span<const Lowering> comparison_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
