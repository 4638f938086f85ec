#include "oracles/envelope/range.h"

#include "oracles/envelope/error_scale.h"

namespace conformance::envelope {
namespace {

/// The magnitudes, zero aside, that every correct implementation can take as an operand.
std::pair<double, double> safe_range(const KernelCall& call, const Operand& operand,
                                     DType working) {
  const Arithmetic arithmetic = call.traits.arithmetic;
  if (arithmetic == Arithmetic::Move) return {0, infinity};
  const double normal = precision_of(operand.literal ? working : operand.dtype()).tiny;
  if (!rounds(arithmetic)) return {normal, infinity};
  const double large = largest_safe_value(call, working);
  if (!call.in_backward && !perturbs(arithmetic)) return {normal, large};
  // Another formula may square an operand. It does that in float32 at least.
  const Precision inner = precision_of(inner_dtype(working));
  return {std::max(normal, std::sqrt(inner.tiny)), std::min(large, std::sqrt(inner.max))};
}

/// What a value becomes if it leaves the range.
Number past_the_end(Number value, std::pair<double, double> range) {
  const double size = magnitude(value);
  if (!is_finite(value) || size == 0) return value;
  if (size < range.first)
    return {std::copysign(0.0, value.real()), std::copysign(0.0, value.imag())};
  return size > range.second ? std::copysign(infinity, value.real()) : value;
}

bool is_infinite(Number value) { return std::isinf(value.real()); }

/// The results when finite numbers, of `positive` and `negative` size, stand in for the infinities.
std::optional<std::vector<Numbers>> near_infinity(const KernelCall& call, double positive,
                                                  double negative, bool all_alike) {
  int count = 0;
  return call.probe([&](const Operand&, Numbers& values) {
    for (Number& value : values) {
      if (!is_infinite(value)) continue;
      value = (value.real() > 0 ? positive : -negative) * (all_alike ? 1 : 1 + ++count);
    }
  });
}

/// What values on several ways to infinity have in common.
std::optional<double> common_limit(const std::array<double, 3>& values) {
  constexpr double huge = 1e50;
  if (std::ranges::all_of(values, [](double value) { return value > huge; })) return infinity;
  if (std::ranges::all_of(values, [](double value) { return value < -huge; })) return -infinity;
  const bool agree = std::abs(values[0]) < huge && values[0] == values[1] && values[1] == values[2];
  return agree ? std::optional(values[0]) : std::nullopt;
}

/// In `value * tensor1 * tensor2` either product may come first, and so may the quotient.
void taint_overflowing_factors(KernelCall& call, DType working) {
  if ((call.name != "addcmul" && call.name != "addcdiv") || !call.traits.elementwise()) return;
  const auto size = [&](std::string_view parameter, std::size_t index) {
    const Operand& factor = *std::ranges::find(call.operands, parameter, &Operand::parameter);
    return std::abs(factor.eager.data.get(factor.positions[index]).to_complex());
  };
  const double largest = precision_of(inner_dtype(working)).max / 2;
  Ensemble& result = call.results.front();
  for (std::size_t index = 0; index < result.size(); ++index) {
    const double first = size("tensor1", index);
    const double second = size("tensor2", index);
    if (!std::isfinite(first) || !std::isfinite(second) || second == 0) continue;
    if ((call.name == "addcmul" ? first * second : first / second) > largest) {
      result.tainted[index] |= {Rule::Range};
    }
  }
}

}  // namespace

bool needs_finite_values(const KernelCall& call) {
  if (!rounds(call.traits.arithmetic)) return false;
  return call.in_backward || call.traits.arithmetic == Arithmetic::Factorization ||
         call.name == "convolution" || call.name.starts_with("grid_sampler") ||
         call.name.find("upsample") != call.name.npos ||
         std::ranges::any_of(call.operands, is_complex, &Operand::dtype) ||
         std::ranges::any_of(call.results, is_complex, &Ensemble::dtype);
}

void taint_large_operands(KernelCall& call, DType working) {
  if (!needs_finite_values(call)) return;
  for (Operand& operand : call.operands) {
    if (operand.runs.empty()) continue;
    const double high = safe_range(call, operand, working).second;
    for (std::size_t index = 0; index < operand.size(); ++index) {
      const Number value = operand.clean()[index];
      if (!is_finite(value)) operand.tainted[index] |= {Rule::Formula};
      if (magnitude(value) > high) operand.tainted[index] |= {Rule::Range};
    }
  }
}

void taint_where_range_matters(KernelCall& call, DType working) {
  taint_overflowing_factors(call, working);
  const bool is_at_risk = std::ranges::any_of(call.operands, [&](const Operand& operand) {
    const auto range = safe_range(call, operand, working);
    return !operand.runs.empty() && std::ranges::any_of(operand.clean(), [&](Number value) {
      return distance(past_the_end(value, range), value) > 0;
    });
  });
  if (!is_at_risk) return;
  const auto moved = call.probe([&](const Operand& operand, Numbers& values) {
    const auto range = safe_range(call, operand, working);
    for (Number& value : values) value = past_the_end(value, range);
  });
  if (!moved) return call.taint_results({Rule::Range});
  for (std::size_t position = 0; position < call.results.size(); ++position) {
    Ensemble& result = call.results[position];
    const bool exact = result.runs.empty();
    const Numbers values = exact ? numbers_of(result.eager.data) : result.clean();
    const double tiny = exact ? 0 : precision_of(result.dtype()).tiny;
    for (std::size_t index = 0; index < result.size(); ++index) {
      if (distance((*moved)[position][index], values[index]) > result.spread(index) + tiny) {
        result.tainted[index] |= {Rule::Range};
      }
    }
  }
}

void take_limits(KernelCall& call) {
  const auto has_infinity = [](const Operand& operand) {
    return !operand.runs.empty() && std::ranges::any_of(operand.clean(), is_infinite);
  };
  // IEEE 754 says what the simpler kernels make of infinities.
  if (!perturbs(call.traits.arithmetic) || needs_finite_values(call) ||
      std::ranges::none_of(call.operands, has_infinity)) {
    return;
  }
  const auto even = near_infinity(call, 1e100, 1e100, /*all_alike=*/true);
  const auto rising = near_infinity(call, 1e120, 1e100, /*all_alike=*/false);
  const auto falling = near_infinity(call, 1e100, 1e120, /*all_alike=*/false);
  if (!even || !rising || !falling) return;
  for (std::size_t position = 0; position < call.results.size(); ++position) {
    Ensemble& result = call.results[position];
    for (std::size_t index = 0; !result.runs.empty() && index < result.size(); ++index) {
      if (!std::isnan(result.eager.data.get(index).to_double())) continue;
      const auto limit =
          common_limit({(*even)[position][index].real(), (*rising)[position][index].real(),
                        (*falling)[position][index].real()});
      if (!limit) continue;
      for (Numbers& run : result.runs) run[index] = *limit;
    }
  }
}

}  // namespace conformance::envelope
