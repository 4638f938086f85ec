#include <bit>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/pointwise.h"
#include "backends/compiler/lowerings/shapes.h"
#include "backends/compiler/pipeline.h"
#include "program/elements.h"

namespace conformance::compiler::frontend {
namespace {

/// `alpha` times the second operand.
Value scaled_addend(const Call& call, const Pointwise& in, bool subtracted) {
  if (!call.has("alpha")) return in[1];
  const Tensor alpha = call.number("alpha");
  const DType dtype = in.dtype();
  const Category kind = category_of(alpha.dtype());
  require(kind == Category::Bool ? dtype == DType::Bool
                                 : kind <= std::max(category_of(dtype), Category::Integer),
          "a {} alpha does not suit {} tensors", kind, dtype);
  // Eager subtracts by adding `-alpha` times the operand, so that is what has to fit.
  const bool negated = subtracted && is_integer(dtype) && dtype != DType::Int64;
  const auto alpha_fits = [=](const Scalar& value) {
    return fits(negated ? Scalar(-value.to_double()).to(Category::Integer) : value, dtype);
  };
  require(call.guards().test(*alpha->number, fmt::format("fits {}", dtype), alpha_fits),
          "alpha cannot be converted to {} without overflow", dtype);
  return in[1] * broadcast(convert(convert(alpha.value(), dtype), in[1].dtype()), in.sizes());
}

Tensor lower_add(Call& call) {
  const Pointwise in({call.operand("self"), call.operand("other")});
  return in.result(in[0] + scaled_addend(call, in, false));
}

Tensor subtract(const Call& call, Tensor left, Tensor right) {
  require(left.dtype() != DType::Bool && right.dtype() != DType::Bool,
          "subtraction is not defined for bool");
  const Pointwise in({left, right});
  return in.result(in[0] - scaled_addend(call, in, true));
}

Tensor lower_sub(Call& call) { return subtract(call, call.operand("self"), call.operand("other")); }
Tensor lower_rsub(Call& call) { return subtract(call, call.operand("other"), call.tensor("self")); }

Tensor multiply(Tensor left, Tensor right) {
  const Pointwise in({left, right});
  return in.result(in[0] * in.unrounded(1));
}

Tensor lower_mul(Call& call) {
  if (call.is_reflected()) return multiply(call.tensor("other"), call.operand("self"));
  return multiply(call.operand("self"), call.operand("other"));
}

Tensor reciprocal(Tensor tensor) {
  const auto in = Pointwise::to_inexact({tensor});
  return in.result(1 / in[0]);
}

Tensor lower_reciprocal(Call& call) { return reciprocal(call.tensor("self")); }

/// The operands of a division that rounds, or of a remainder.
Pointwise division_operands(const Call& call) {
  const Pointwise in({call.operand("self"), call.operand("other")});
  in.require_real();
  in.require_numeric();
  if (is_integer(in.dtype())) call.scope().stager.check(equal(in[1], 0), "ZeroDivisionError");
  return in;
}

/// Where rounding the quotient down, and towards zero, differ.
Value rounds_apart(Value rest, Value divisor) {
  return ~equal(rest, 0) & ((rest < 0) ^ (divisor < 0));
}

/// Floats follow CPython, which keeps the quotient consistent with the remainder.
Value floor_quotient(Value x, Value y) {
  const Value rest = rem(x, y);
  const Value step = convert(rounds_apart(rest, y), x.dtype());
  if (is_integer(x.dtype())) return (x / y) - step;
  const Value quotient = ((x - rest) / y) - step;
  const Value below = floor(quotient);
  const Value whole = select(quotient - below > 0.5, below + 1, below);
  return detach(
      select(equal(y, 0), x / y, select(equal(quotient, 0), copysign(like(x, 0), x / y), whole)));
}

Tensor lower_floor_divide(Call& call) {
  const Pointwise in = division_operands(call);
  return in.result(floor_quotient(in[0], in.unrounded(1)));
}

Tensor lower_div(Call& call) {
  if (call.is_reflected()) {
    call.saves = "";
    return multiply(reciprocal(call.tensor("other")), call.operand("self"));
  }
  if (!call.has("rounding_mode")) {
    const auto in = Pointwise::to_inexact({call.operand("self"), call.operand("other")});
    return in.result(in[0] / in.unrounded(1));
  }
  const auto mode = call.get<std::string>("rounding_mode", "");
  if (mode == "floor") return lower_floor_divide(call);
  require(mode == "trunc", "there is no rounding mode '{}'", mode);
  const Pointwise in = division_operands(call);
  const Value quotient = in[0] / in.unrounded(1);
  return in.result(is_integer(in.dtype()) ? quotient : trunc(quotient));
}

Tensor lower_fmod(Call& call) {
  const Pointwise in = division_operands(call);
  return in.result(rem(in[0], in[1]));
}

Tensor lower_remainder(Call& call) {
  const Pointwise in = division_operands(call);
  const Value rest = rem(in[0], in[1]);
  return in.result(select(rounds_apart(rest, in[1]), rest + in[1], rest));
}

/// By repeated squaring. `has_bit` gives a null value for a bit that is known to be clear.
Value integer_power(Value base, int bits, const std::function<Value(int)>& has_bit) {
  Value power = like(base, 1);
  for (int bit = 0; bit < bits; ++bit) {
    if (const Value set = has_bit(bit)) power = select(set, power * base, power);
    base = base * base;
  }
  return power;
}

Value power(Value base, Value exponent) {
  if (is_inexact(base.dtype())) return pow(base, exponent);
  const auto has_bit = [&](int bit) {
    return ~equal(exponent & like(exponent, std::int64_t{1} << bit), 0);
  };
  const int bits =
      static_cast<int>(8 * size_of(base.dtype())) - (base.dtype() == DType::UInt8 ? 0 : 1);
  // Only 1 and -1 have a reciprocal among the integers.
  return select((exponent < 0) & ~equal(abs(base), 1), 0, integer_power(base, bits, has_bit));
}

/// The exponents that eager treats apart, which decides the results for zeros and infinities.
Value constant_power(Value x, const Scalar& exponent) {
  const std::complex<double> number = exponent.to_complex();
  if (number == 0.0) return like(x, 1);
  if (number == 1.0) return x;
  if (number == 2.0) return x * x;
  if (number == 3.0) return x * x * x;
  if (!is_inexact(x.dtype())) {
    return integer_power(
        x, std::bit_width(static_cast<std::uint64_t>(exponent.to_int())), [&](int bit) {
          return ((exponent.to_int() >> bit) & 1) != 0 ? like(equal(x, x), true) : Value();
        });
  }
  if (number == 0.5) return sqrt(x);
  if (number == -0.5) return 1 / sqrt(x);
  if (number == -1.0) return 1 / x;
  if (number == -2.0) return 1 / (x * x);
  return pow(x, like(x, exponent));
}

Tensor raise_to(Tensor base, const Scalar& exponent) {
  const Tensor number = base.scope().make(Number{exponent});
  const Pointwise in({base}, result_type({base, number}));
  require(is_inexact(in.dtype()) || exponent.to_int() >= 0, "an integer has no negative power");
  if (is_integer(in.dtype()) || is_half_width(in.dtype())) require_fit(number, in.dtype());
  return in.result(
      constant_power(in[0], is_half_width(in.dtype()) ? round_to(in.dtype(), exponent) : exponent));
}

Tensor lower_pow(Call& call) {
  if (!call.is_tensor("exponent")) {
    call.saves = "self";
    return raise_to(call.tensor("self"), call.scalar("exponent"));
  }
  const Pointwise in({call.operand("self"), call.tensor("exponent")});
  if (in.dtype() == DType::Bool) throw NotLowered("its operands are bool");
  const Tensor result = in.result(power(in[0], in[1]));
  return call.is_tensor("self") ? result : call.scope().make(result.value());
}

Tensor lower_square(Call& call) { return raise_to(call.tensor("self"), 2); }

Tensor lower_neg(Call& call) {
  const Pointwise in({call.tensor("self")});
  in.require_numeric();
  return in.result(-in[0]);
}

Tensor lower_addcmul(Call& call) {
  const Pointwise in({call.tensor("self"), call.tensor("tensor1"), call.tensor("tensor2")});
  in.require_numeric();
  return in.result(in[0] + (in.coefficient(call.number("value", 1)) * in[1] * in[2]));
}

Tensor lower_addcdiv(Call& call) {
  const Tensor dividend = call.tensor("tensor1");
  const Tensor divisor = call.tensor("tensor2");
  require(is_inexact(dividend.dtype()) || is_inexact(divisor.dtype()),
          "it does not divide integers");
  const Pointwise in({call.tensor("self"), dividend, divisor});
  return in.result(in[0] + (in.coefficient(call.number("value", 1)) * in[1] / in[2]));
}

Tensor lower_lerp(Call& call) {
  const Tensor start = call.tensor("self");
  const Tensor weight = call.operand("weight");
  require(is_inexact(start.dtype()) && call.tensor("end").dtype() == start.dtype() &&
              (weight.rank() == 0 || weight.dtype() == start.dtype()),
          "its tensors must have one floating or complex dtype");
  Tensors operands{start, call.tensor("end")};
  if (!weight.is_number()) operands.push_back(weight);
  const Pointwise in(operands);
  const Value share = weight.is_number() ? in.coefficient(weight) : in[2];
  const Value gap = in[1] - in[0];
  // Measuring from the nearer end makes both ends exact.
  const Value value = select(abs(share) < 0.5, in[0] + (share * gap), in[1] + ((share - 1) * gap));
  return in.result(surrogate(
      value, (in[0] * detach(1 - share)) + (in[1] * detach(share)) + (share * detach(gap))));
}

Tensor lower_abs(Call& call) {
  const Tensor self = call.tensor("self");
  const Pointwise in({self});
  in.require_numeric();
  const Tensor result = in.result(abs(in[0]));
  call.copies_to_out = is_complex(self.dtype());
  return is_complex(self.dtype()) ? make_like(self, result.value()) : result;
}

Tensor lower_angle(Call& call) {
  const auto in = Pointwise::to_inexact({call.tensor("self")});
  const Value z = in[0];
  if (is_complex(in.dtype())) return call.scope().make(in.result(atan2(imag(z), real(z))).value());
  return in.result(detach(select(is_nan(z), z, select(z < 0, std::numbers::pi, like(z, 0)))));
}

Tensor lower_sign(Call& call) {
  const Pointwise in({call.tensor("self")});
  in.require_real();
  return in.result(in.dtype() == DType::Bool ? in[0] : sign(in[0]));
}

Value direction_of(Value z, const Options& options) {
  const auto [re, im] = formulas::direction({real(z), imag(z)}, range_for(options));
  return make_complex(re, im);
}

Tensor lower_sgn(Call& call) {
  const Pointwise in({call.tensor("self")});
  const Value z = in[0];
  if (!is_complex(z.dtype())) return lower_sign(call);
  const Value zero = equal(z, 0);
  const Value unit = detach(select(zero, 0, direction_of(z, call.scope().recording.options())));
  // Only a move across the direction changes it, by an angle that shrinks with the modulus.
  const Value turn = select(zero, 0, imag(z * conj(unit)) / detach(select(zero, 1, abs(z))));
  return in.result(surrogate(unit, make_complex(-imag(unit) * turn, real(unit) * turn)));
}

Tensor lower_copysign(Call& call) {
  const auto in = Pointwise::to_floating({call.tensor("self"), call.operand("other")});
  return in.result(copysign(in[0], in[1]));
}

Tensor lower_conj_physical(Call& call) {
  const Tensor self = call.tensor("self");
  const Pointwise in({self});
  if (call.out()) return in.result(conj(in[0]));
  return is_complex(self.dtype()) ? make_like(self, conj(self.value())) : self;
}

Pointwise parts_of_complex(Tensor first, Tensor second) {
  require(first.dtype() == second.dtype() && is_floating(first.dtype()) &&
              first.dtype() != DType::BFloat16,
          "its operands must both be float16, float32 or float64");
  return Pointwise({first, second});
}

Tensor lower_complex(Call& call) {
  const Pointwise in = parts_of_complex(call.tensor("real"), call.tensor("imag"));
  return in.result(make_complex(in[0], in[1]));
}

Tensor lower_polar(Call& call) {
  const Pointwise in = parts_of_complex(call.tensor("abs"), call.tensor("angle"));
  // Eager's backward takes the direction from the result, which a negative radius reverses.
  const Value radius = surrogate(in[0], abs(in[0]));
  return in.result(make_complex(radius * cos(in[1]), radius * sin(in[1])));
}

template <Primitive Rounding>
Tensor lower_rounding(Call& call) {
  const Pointwise in({call.tensor("self")});
  in.require_real();
  in.require_numeric();
  if (is_integer(in.dtype())) return in.result(in[0]);
  const std::int64_t decimals = call.integer("decimals", 0);
  const double scale = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  if (decimals < 0) return in.result(round(in[0] / scale) * scale);
  return in.result(decimals > 0 ? round(in[0] * scale) / scale
                                : compiler::apply(Rounding, {in[0]}));
}

constexpr std::string_view of_product = "self:other other:self";
constexpr std::string_view of_remainder = "self:other other:other";

constexpr Lowering table[] = {
    {"add", "self other alpha", lower_add},
    {"sub", "self other alpha", lower_sub},
    {"rsub", "self other alpha", lower_rsub},
    {"mul", "self other", lower_mul, of_product},
    {"div", "self other * rounding_mode", lower_div, "other self:other"},
    {"floor_divide", "self other", lower_floor_divide},
    {"remainder", "self other", lower_remainder, of_remainder},
    {"fmod", "self other", lower_fmod, of_remainder},
    {"pow", "self exponent", lower_pow, "self exponent result:exponent"},
    {"square", "self", lower_square, "self"},
    {"reciprocal", "self", lower_reciprocal, "result"},
    {"neg", "self", lower_neg},
    {"addcmul", "self tensor1 tensor2 * value", lower_addcmul, "tensor1:tensor2 tensor2:tensor1"},
    {"addcdiv", "self tensor1 tensor2 * value", lower_addcdiv,
     "tensor1:tensor2 tensor2:tensor1:tensor2"},
    {"lerp", "self end weight", lower_lerp, "weight:self:end self:weight end:weight"},
    {"abs", "self", lower_abs, "self"},
    {"angle", "self", lower_angle, "self"},
    {"sign", "self", lower_sign},
    {"sgn", "self", lower_sgn, "self result"},
    {"copysign", "self other", lower_copysign, "self:self result:self"},
    {"conj_physical", "self", lower_conj_physical},
    {"complex", "real imag", lower_complex, "real:real imag:imag"},
    {"polar", "abs angle", lower_polar, "result"},
    {"floor", "self", lower_rounding<Primitive::Floor>},
    {"ceil", "self", lower_rounding<Primitive::Ceil>},
    {"trunc", "self", lower_rounding<Primitive::Trunc>},
    {"round", "self * decimals", lower_rounding<Primitive::Round>},
};

}  // namespace

std::span<const Lowering> arithmetic_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
