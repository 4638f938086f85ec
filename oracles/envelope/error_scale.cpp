#include "oracles/envelope/error_scale.h"

#include <random>

#include "oracles/envelope/lines.h"

namespace conformance::envelope {
namespace {

using Scales = std::vector<double>;

DType wider(DType left, DType right) {
  if (left != right && size_of(left) == size_of(right)) return DType::Float32;
  return size_of(left) >= size_of(right) ? left : right;
}

/// The precision to which PyTorch promotes the operands: tensors with axes outrank those without,
/// and literals have no say.
std::optional<DType> promoted_dtype(const KernelCall& call) {
  for (const bool with_axes : {true, false}) {
    std::optional<DType> promoted;
    for (const Operand& operand : call.operands) {
      const bool counts = !operand.literal && operand.eager.sizes.empty() != with_axes;
      if (!counts || !is_inexact(operand.dtype())) continue;
      const DType dtype = real_dtype(operand.dtype());
      promoted = wider(promoted.value_or(dtype), dtype);
    }
    if (promoted) return promoted;
  }
  return std::nullopt;
}

/// The relative size of the noise. Kernels of 16-bit dtypes work in float32 and round once.
double unit(DType working) { return (size_of(working) > 2 ? 2 : 1) * precision_of(working).eps; }

double modulus(Number value) {
  if (!is_finite(value)) return 0;
  return value.imag() == 0 ? std::abs(value.real()) : std::abs(value);
}

/// The spread counts, since what cancels in the clean run is rounded again in the others.
Scales moduli(const Ensemble& values) {
  Scales scales(values.size());
  for (std::size_t index = 0; index < scales.size(); ++index) {
    const double spread = values.spread(index);
    scales[index] = modulus(values.clean()[index]) + (spread < infinity ? spread : 0);
  }
  return scales;
}

double largest(const Numbers& values) {
  double found = 0;
  for (const Number value : values) found = std::max(found, magnitude(value));
  return found;
}

/// The kernel's results when each value is replaced by `replace(operand, modulus)`.
std::optional<std::vector<Numbers>> on_moduli(const KernelCall& call, const auto& replace) {
  return call.probe([&](const Operand& operand, Numbers& values) {
    if (values.empty()) return;
    std::ranges::transform(moduli(operand), values.begin(),
                           [&](double size) { return replace(operand, size); });
  });
}

double as_added(const KernelCall& call, const Operand& operand, double size) {
  return call.name == "sub" && operand.parameter == "other" ? -size : size;
}

void set_term_sums(const KernelCall& call, std::vector<Scales>& scales) {
  const auto sums = on_moduli(
      call, [&](const Operand& operand, double size) { return as_added(call, operand, size); });
  for (std::size_t result = 0; result < scales.size(); ++result) {
    for (std::size_t index = 0; index < scales[result].size(); ++index) {
      const Number sum = sums ? (*sums)[result][index] : infinity;
      scales[result][index] =
          is_finite(sum) ? std::max(scales[result][index], modulus(sum)) : infinity;
    }
  }
}

/// A product that underflows in float64 is zero in the clean run too, and so would get no noise.
/// Yet a fused multiply-add keeps it, and with it the sign of the sum.
void mark_underflows(const KernelCall& call, Scales& scales) {
  const bool is_product = call.name == "mul" || call.name == "div" || call.name == "pow";
  if (!is_product && call.traits.arithmetic != Arithmetic::Sum) return;
  if (std::ranges::count(scales, 0) == 0) return;
  const auto in_range = on_moduli(call, [&](const Operand& operand, double size) {
    // An infinity has no size, and as an exponent it gives an exact zero.
    if (size == 0) return operand.parameter == "exponent" ? infinity : 0;
    return as_added(call, operand, 0.5);
  });
  for (std::size_t index = 0; in_range && index < scales.size(); ++index) {
    if (scales[index] == 0 && modulus(in_range->front()[index]) > 0)
      scales[index] = precision_of(DType::Float64).tiny;
  }
}

/// In some order, the large factors or the small ones all come first.
void flag_product_range(const KernelCall& call, const Precision& limits, Scales& scales) {
  const auto large =
      on_moduli(call, [](const Operand&, double size) { return std::max(size, 1.0); });
  const auto small = on_moduli(
      call, [](const Operand&, double size) { return size == 0 ? 1 : std::min(size, 1.0); });
  for (std::size_t index = 0; index < scales.size(); ++index) {
    const bool safe = large && small && large->front()[index].real() < limits.max / 8 &&
                      small->front()[index].real() > limits.tiny;
    if (!safe) scales[index] = infinity;
  }
}

void widen_for_power(const KernelCall& call, Scales& scales) {
  const Operand& base = call.operands[0];
  const Operand& exponent = call.operands[1];
  if (base.runs.empty() || exponent.runs.empty()) return;
  for (std::size_t index = 0; index < scales.size(); ++index) {
    const Number z = base.clean()[base.positions[index]];
    const Number w = exponent.clean()[exponent.positions[index]];
    const Number logarithm =
        is_complex(call.results[0].dtype()) ? std::log(z) : std::log(modulus(z));
    scales[index] *= 1 + modulus(w) * (1 + modulus(logarithm)) / 4;
  }
}

/// Raises the scales to the kernel's results on operands whose terms do not cancel as these may:
/// with the other signs, with other sizes, and with signs at random.
void widen_to_neighbours(const KernelCall& call, std::vector<Scales>& scales) {
  std::minstd_rand random;
  const auto widen = [&](const auto& factor) {
    const auto values = call.probe([&](const Operand& operand, Numbers& own) {
      if (operand.literal) return;
      for (Number& value : own) value *= factor();
    });
    for (std::size_t result = 0; values && result < scales.size(); ++result) {
      for (std::size_t index = 0; index < scales[result].size(); ++index) {
        scales[result][index] = std::max(scales[result][index], modulus((*values)[result][index]));
      }
    }
  };
  widen([] { return -1.0; });
  widen([&] { return 0.25 + static_cast<double>(random() % 1024) / 2048; });
  if (!call.traits.elementwise()) widen([&] { return random() & 1024 ? 1.0 : -1.0; });
}

/// The results along a line share their terms.
void level_lines(const KernelCall& call, const Ensemble& result, Scales& scales) {
  if (scales.empty()) return;
  const bool has_axes = call.axes && !call.operands.empty();
  if (has_axes && result.eager.sizes.size() < call.operands.front().eager.sizes.size()) return;
  const Lines lines(result.eager.sizes, call.axes.value_or(std::vector<std::int64_t>{}));
  for (const std::int64_t start : lines.starts) {
    double size = 0;
    for (const std::int64_t step : lines.steps) size = std::max(size, scales[start + step]);
    for (const std::int64_t step : lines.steps) scales[start + step] = size;
  }
}

/// No term inside a kernel is taken to be larger than the operands, or than 1.
Scales largest_terms(const KernelCall& call, std::size_t count) {
  Scales sizes(count, 1);
  for (const Operand& operand : call.operands) {
    if (operand.runs.empty() || operand.literal) continue;
    const double overall = call.traits.elementwise() ? 0 : largest(operand.clean());
    for (std::size_t index = 0; index < count; ++index) {
      const double size = call.traits.elementwise()
                              ? magnitude(operand.clean()[operand.positions[index]])
                              : overall;
      sizes[index] = std::max(sizes[index], size);
    }
  }
  return sizes;
}

void widen_for_cancellation(const KernelCall& call, std::vector<Scales>& scales) {
  std::vector<Scales> neighbours = scales;
  widen_to_neighbours(call, neighbours);
  for (std::size_t result = 0; result < scales.size(); ++result) {
    Scales& own = scales[result];
    const Scales limits = largest_terms(call, own.size());
    for (std::size_t index = 0; index < own.size(); ++index) {
      own[index] = std::max(own[index], std::min(neighbours[result][index], limits[index]));
    }
    if (!call.traits.elementwise()) level_lines(call, call.results[result], own);
  }
}

bool is_summed_in_float32(const KernelCall& call, DType working) {
  return size_of(working) == 2 && call.traits.arithmetic == Arithmetic::Sum &&
         !call.traits.elementwise() && call.traits.terms != Terms::Scattered &&
         !call.results.front().runs.empty();
}

/// The errors of such a sum, given the sums of its terms' magnitudes. It is rounded at the end, and
/// products may be rounded on their way in.
Scales errors_of_widened_sum(const KernelCall& call, DType working, const Scales& term_sums) {
  const auto squares =
      call.traits.terms == Terms::Listed
          ? std::nullopt
          : on_moduli(call, [](const Operand&, double size) { return size * size; });
  const Precision limits = precision_of(working);
  Scales errors = moduli(call.results.front());
  for (std::size_t index = 0; index < errors.size(); ++index) {
    const double terms = squares ? std::sqrt(modulus(squares->front()[index])) : 0;
    const double rounded = std::max(errors[index], std::min(terms, term_sums[index]));
    if (term_sums[index] > largest_safe_value(call, DType::Float32) ||
        rounded > largest_safe_value(call, working)) {
      errors[index] = infinity;
    } else if (term_sums[index] > 0) {
      errors[index] = limits.eps / 2 * rounded + limits.tiny +
                      (unit(DType::Float32) + call.accumulation.in_results) * term_sums[index];
    }
  }
  return errors;
}

/// The gradient of a softmax p is p·(g - Σ p·g), so where one p is near 1 an error in its g
/// cancels. Fused attention gets that sum by another route, and the error then stays.
void add_uncancelled_errors(const KernelCall& call, Scales& errors) {
  const Operand& gradient = call.operands[0];
  const Operand& weights = call.operands[1];
  for (std::size_t index = 0; index < errors.size(); ++index) {
    const double spread = gradient.spread(index);
    if (spread < infinity) errors[index] += modulus(weights.clean()[index]) * spread;
  }
}

/// A norm's rounded mean moves a whole row one way. Jitter moves its elements as far, but so that
/// their sum stays the same.
void add_errors_of_the_mean(const KernelCall& call, DType working, Scales& errors) {
  std::mt19937_64 random;
  Scales moves(errors.size());
  for (int round = 0; round < 4; ++round) {
    const auto moved = call.probe([&](const Operand& operand, Numbers& values) {
      if (&operand != &call.operands.front()) return;
      const double step = precision_of(inner_dtype(working)).eps / 2;
      for (Number& value : values) value *= random() & 1 ? 1 + step : 1 - step;
    });
    for (std::size_t index = 0; moved && index < moves.size(); ++index) {
      const Number move = moved->front()[index] - call.results.front().clean()[index];
      moves[index] = std::max(moves[index], modulus(move));
    }
  }
  std::ranges::transform(errors, moves, errors.begin(), std::plus{});
}

/// Eager's backward conjugates a complex literal, which makes a 0-dim tensor of it. Beside a 0-dim
/// gradient of single precision it then computes in double, by accident.
bool has_promoted_literal(const KernelCall& call) {
  const auto has = [&](DType dtype) {
    return std::ranges::count(call.operands, dtype, &Operand::dtype) > 0;
  };
  return call.in_backward && call.results[0].eager.sizes.empty() && has(DType::Complex128) &&
         has(DType::Complex64);
}

}  // namespace

bool standardizes(const KernelCall& call) {
  return call.traits.terms == Terms::Deviations && call.name.find("_norm") != call.name.npos;
}

DType inner_dtype(DType working) { return size_of(working) > 2 ? working : DType::Float32; }

double largest_safe_value(const KernelCall& call, DType working) {
  const Precision limits = precision_of(working);
  const bool is_plain = !is_complex(call.results.front().dtype()) && !call.in_backward;
  // One addition has no steps on the way, and may round back to the largest value.
  if (is_plain && (call.name == "add" || call.name == "sub")) {
    return limits.max * (1 + limits.eps / 8);
  }
  // The steps inside a kernel of float16 are made in float32.
  if (working == DType::Float16 && (is_plain || is_summed_in_float32(call, working))) {
    return limits.max * (1 - 8 * limits.eps);
  }
  return limits.max / 8;
}

std::optional<DType> working_dtype(const KernelCall& call) {
  const std::optional<DType> promoted = promoted_dtype(call);
  const auto inexact = std::ranges::find_if(call.results, is_inexact, &Ensemble::dtype);
  if (inexact == call.results.end()) {
    const bool literal = std::ranges::any_of(call.operands, is_inexact, &Operand::dtype);
    return literal ? promoted.value_or(DType::Float32) : promoted;
  }
  // With `out=` or in place, the result may be stored wider or narrower than it is computed.
  const DType stored = real_dtype(inexact->dtype());
  if (call.traits.arithmetic == Arithmetic::Move) return stored;
  // Eager's slope of `hardsigmoid` is a sixth in single precision, whatever the dtype.
  const bool has_narrow_constant = call.name == "hardsigmoid_backward";
  if (stored == DType::Float64 && (has_narrow_constant || has_promoted_literal(call))) {
    return DType::Float32;
  }
  const DType computed = promoted.value_or(call.traits.elementwise() ? DType::Float32 : stored);
  return precision_of(computed).eps > precision_of(stored).eps ? computed : stored;
}

std::vector<double> operand_errors(const KernelCall& call, const Operand& operand, DType working) {
  Scales errors = moduli(operand);
  if (call.traits.arithmetic == Arithmetic::Factorization) {
    std::ranges::fill(errors, largest(operand.clean()));
  }
  const double relative = unit(inner_dtype(working)) + call.accumulation.in_operands;
  for (double& error : errors) error *= relative;
  return errors;
}

std::vector<std::vector<double>> result_errors(const KernelCall& call, DType working) {
  const Precision limits = precision_of(working);
  std::vector<Scales> scales;
  scales.reserve(call.results.size());
  for (const Ensemble& result : call.results) {
    scales.push_back(result.runs.empty() ? Scales{} : moduli(result));
  }
  switch (call.traits.arithmetic) {
    case Arithmetic::Sum: set_term_sums(call, scales); break;
    case Arithmetic::Product: flag_product_range(call, limits, scales.front()); break;
    case Arithmetic::Power: widen_for_power(call, scales.front()); break;
    case Arithmetic::Logarithm:
      for (double& scale : scales.front()) scale = std::max(scale, 1.0);
      break;
    case Arithmetic::Composite: widen_for_cancellation(call, scales); break;
    case Arithmetic::Factorization:
      for (Scales& of_result : scales) {
        if (!of_result.empty()) std::ranges::fill(of_result, std::ranges::max(of_result));
      }
      break;
    default: break;
  }
  if (working == DType::Float64) mark_underflows(call, scales.front());
  if (is_summed_in_float32(call, working)) {
    return {errors_of_widened_sum(call, working, scales.front())};
  }
  // Eager's trigamma, which is the slope of `digamma`, cuts its series short in every dtype.
  const double truncation = call.is_trigamma ? 1e-9 : 0;
  const double relative = unit(working) + call.accumulation.in_results + truncation;
  const double threshold = largest_safe_value(call, working);
  // For 16-bit floats, eager has erf as 1 - p(x)·exp(-x²) in float32.
  const bool cancels_one = call.name == "erf" && size_of(working) == 2;
  const double absolute = limits.tiny + (cancels_one ? unit(DType::Float32) : 0);
  for (Scales& of_result : scales) {
    for (double& scale : of_result) {
      if (scale > 0) scale = scale > threshold ? infinity : relative * scale + absolute;
    }
  }
  if (call.name == "_softmax_backward_data") add_uncancelled_errors(call, scales.front());
  if (standardizes(call)) add_errors_of_the_mean(call, working, scales.front());
  return scales;
}

}  // namespace conformance::envelope
