#include <numbers>

#include <fmt/ranges.h>

#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/pointwise.h"
#include "backends/compiler/lowerings/reduction.h"
#include "program/elements.h"

namespace conformance::compiler::frontend {
namespace {

using std::numbers::ln2, std::numbers::pi;

Tensor lower_frac(Call& call) {
  const auto in = Pointwise::of_floats({call.tensor("self")});
  return in.result(in[0] - detach(trunc(in[0])));
}

template <bool ToRadians>
Tensor lower_angle_unit(Call& call) {
  const auto in = Pointwise::to_floating({call.tensor("self")});
  return in.result(in[0] * (ToRadians ? pi / 180 : 180 / pi));
}

Tensor lower_sinc(Call& call) {
  const auto in = Pointwise::to_inexact({call.tensor("self")});
  const Value x = in[0];
  const Value angle = x * pi;
  const Value square = x * x * pi;
  const Value slope = select(equal(square, 0), 0, ((angle * cos(angle)) - sin(angle)) / square);
  const Value y = select(equal(x, 0), 1, sin(angle) / angle);
  return in.result(surrogate(y, select(equal(square, 0), 0, x * detach(slope))));
}

/// `unit` is the logarithm of the base.
Value log_of_sum(Value x, Value y, double unit) {
  const Value is_less = real(x) < real(y);
  const Value larger = select(is_less, y, x);
  const Value sum = larger + (log1p(exp((select(is_less, x, y) - larger) * unit)) / unit);
  return surrogate(select(is_infinite(real(x)) & equal(x, y), x, sum),
                   (x * detach(logistic((x - y) * unit))) + (y * detach(logistic((y - x) * unit))));
}

template <bool Binary>
Tensor lower_logaddexp(Call& call) {
  const Pointwise in({call.tensor("self"), call.tensor("other")});
  lower_only_if(Binary ? is_floating(in.dtype()) : is_inexact(in.dtype()),
                "it has no kernel for the dtype");
  return in.result(log_of_sum(in[0], in[1], Binary ? ln2 : 1));
}

/// Step by step, as the order decides the branch of a complex sum. The gradient is a weighted sum
/// over all pairs.
Tensor lower_logcumsumexp(Call& call) {
  constexpr std::int64_t longest = 32;
  const Tensor self = call.tensor("self");
  lower_only_if(is_inexact(self.dtype()) && !self.layout().is_empty(),
                "it is empty or holds integers");
  const int axis = wrap_axis(call.integer("dim"), self.rank());
  if (self.rank() == 0) return call("clone", self);
  const Value x = convert(self.value(), promote_types(self.dtype(), DType::Float64));
  const std::int64_t length = call.guards().fix(x.sizes()[axis]);
  lower_only_if(length <= longest, "its axis is long");
  Values steps{slice(x, {axis}, 1)};
  for (std::int64_t index = 1; index < length; ++index) {
    steps.push_back(log_of_sum(slice(x, {axis, index}, 1), steps.back(), 1));
  }
  const Value sums = concat(steps, axis);
  Sizes pairs = x.sizes();
  pairs.insert(pairs.begin() + axis, length);
  const auto along = [&](Value value, int other) {
    Sizes sizes = pairs;
    sizes[other] = 1;
    return broadcast(reshape(value, sizes), pairs);
  };
  const Value counts = call.builder().iota(pairs, axis + 1) <= call.builder().iota(pairs, axis);
  const Value weights = detach(select(counts, exp(along(x, axis) - along(sums, axis + 1)), 0));
  const Value linear = sum_over(select(counts, along(x, axis) * weights, 0), {axis + 1});
  return call.scope().make(convert(surrogate(sums, reshape(linear, x.sizes())), self.dtype()));
}

template <int Shift>
Tensor lower_xlogy(Call& call) {
  const auto in = Pointwise::to_floating({call.operand("self"), call.operand("other")});
  const auto [x, y] = std::array{in[0], in[1]};
  const Value logarithm = Shift == 0 ? log(y) : log1p(y);
  const Value value = select(is_nan(y), y, select(equal(x, 0), 0, x * logarithm));
  lower_only_if(
      !call.is_recorded() || !call.is_tensor("self") || !call.tensor("self").requires_grad(),
      "its gradient depends on whether the cotangent is zero");
  return in.result(with_derivative(value, y, x / (y + Shift)));
}

Tensor lower_entr(Call& call) {
  const auto in = Pointwise::to_floating({call.tensor("self")});
  const Value x = in[0];
  const Value y = select(equal(x, 0), 0, select(x < 0, -infinity, -x * log(x)));
  return in.result(with_derivative(y, x, -(log(x) + 1)));
}

Tensor lower_logit(Call& call) {
  const auto in = Pointwise::to_floating({call.tensor("self")});
  const double margin = real_of(call, "eps", -1);
  lower_only_if(margin < 0 || (margin < 0.5 && !is_half_width(in.dtype())), "its eps is unusual");
  const Value x = in[0];
  const Value low = like(x, std::max(margin, 0.0));
  const Value outside = (x < low) | (x > 1 - low);
  const Value inside = margin < 0 ? x : select(x < low, low, select(outside, 1 - low, x));
  const Value y = log(inside / (1 - inside));
  const Value slope = 1 / (x * (1 - x));
  if (margin < 0) return in.result(with_derivative(y, x, select(outside, not_a_number, slope)));
  return in.result(surrogate(y, select(outside, 0, x * detach(select(outside, 0, slope)))));
}

Tensor lower_ndtr(Call& call) {
  call.copies_to_out = true;
  const Tensor scaled = call("mul", call.tensor("self"), std::numbers::sqrt2 / 2);
  return call("mul", call("add", call("erf", scaled), 1), 0.5);
}

Tensor lower_ldexp(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor other = call.tensor("other");
  // Unless it scales reals by integers, eager multiplies by a power, which for float32 is
  // contiguous.
  const bool scales = is_floating(self.dtype()) && !is_inexact(other.dtype());
  const bool is_copied = !scales && self.dtype() == DType::Float32;
  const auto in =
      Pointwise::to_inexact({self, is_copied ? call.scope().make(other.value()) : other});
  lower_only_if(!is_half_width(in.dtype()) && is_inexact(self.dtype()),
                "its dtype is narrow or integral");
  if (scales) {
    // The power itself may be out of range.
    const Value half = floor(convert(in[1], DType::Float64) * 0.5);
    const auto power = [](Value exponent) { return compiler::apply(Primitive::Exp2, {exponent}); };
    const Value scaled =
        convert(in[0], DType::Float64) * power(half) * power(convert(in[1], DType::Float64) - half);
    return in.result(convert(scaled, in.dtype()));
  }
  return in.result(in[0] * pow(like(in[1], 2), in[1]));
}

Tensor lower_float_power(Call& call) {
  const Tensors operands{call.operand("self"), call.operand("exponent")};
  const DType dtype = is_complex(result_type(operands)) ? DType::Complex128 : DType::Float64;
  require(!call.out() || call.out().dtype() == dtype, "its result must be {}", dtype);
  const auto wide = [&](std::string_view name) -> Item {
    if (call.is_tensor(name)) return call("to", call.tensor(name), dtype);
    return call.scalar(name).to(category_of(dtype));
  };
  return call("pow", wide("self"), wide("exponent"));
}

Tensor lower_nan_to_num(Call& call) {
  const Tensor self = call.tensor("self");
  call.copies_to_out = !is_inexact(self.dtype());
  if (!is_inexact(self.dtype())) return make_like(self, self.value());
  lower_only_if(is_floating(self.dtype()) || !call.is_recorded(), "its backward raises");
  const DType dtype = real_dtype(self.dtype());
  const auto mended = [&](Value x) {
    const auto setting = [&](std::string_view name, double otherwise) {
      return like(x, round_to(dtype, real_of(call, name, otherwise)));
    };
    const Value y =
        select(equal(x, infinity), setting("posinf", greatest_float(dtype)),
               select(equal(x, -infinity), setting("neginf", -greatest_float(dtype)), x));
    return with_derivative(select(is_nan(x), setting("nan", 0), y), x,
                           convert(is_finite(x), x.dtype()));
  };
  const Pointwise in({self});
  const Value z = in[0];
  return in.result(is_complex(z.dtype()) ? make_complex(mended(real(z)), mended(imag(z)))
                                         : mended(z));
}

constexpr Lowering table[] = {
    {"frac", "self", lower_frac},
    {"deg2rad", "self", lower_angle_unit<true>},
    {"rad2deg", "self", lower_angle_unit<false>},
    {"sinc", "self", lower_sinc, "self"},
    {"logaddexp", "self other", lower_logaddexp<false>, "self other"},
    {"logaddexp2", "self other", lower_logaddexp<true>, "self other"},
    {"logcumsumexp", "self dim", lower_logcumsumexp, "self result"},
    {"xlogy", "self other", lower_xlogy<0>, "self other"},
    {"special.xlog1py", "self other", lower_xlogy<1>, "self other"},
    {"special.entr", "self", lower_entr, "self"},
    {"special.ndtr", "self", lower_ndtr, composite},
    {"logit", "self eps", lower_logit, "self"},
    {"ldexp", "self other", lower_ldexp, "other:self result:other"},
    {"float_power", "self exponent", lower_float_power, composite},
    {"nan_to_num", "self nan posinf neginf", lower_nan_to_num, "self"},
};

}  // namespace

std::span<const Lowering> special_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
