#include "oracles/envelope/error_scale.h"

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

/// An upper estimate of how many terms or factors make one element of the result.
double term_count(const KernelCall& call) {
  if (call.traits.elementwise()) return 1;
  const std::int64_t results = std::max<std::int64_t>(call.results.front().size(), 1);
  std::int64_t count = 1;
  for (const Operand& operand : call.operands) {
    count = std::max<std::int64_t>(count, operand.size() / results);
    for (const std::int64_t size : operand.eager.sizes) count = std::max(count, size);
  }
  return static_cast<double>(count);
}

/// The relative size of the noise. Kernels of 16-bit dtypes work in float32 and round once.
double unit(DType working, double terms) {
  const double eps = precision_of(working).eps;
  if (size_of(working) > 2) return std::max(2.0, terms / 8) * eps;
  return std::max(eps, terms / 8 * precision_of(DType::Float32).eps);
}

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

void set_term_sums(const KernelCall& call, std::vector<Scales>& scales) {
  const auto sums = on_moduli(call, [&](const Operand& operand, double size) {
    return call.name == "sub" && operand.parameter == "other" ? -size : size;
  });
  for (std::size_t result = 0; result < scales.size(); ++result) {
    for (std::size_t index = 0; index < scales[result].size(); ++index) {
      const Number sum = sums ? (*sums)[result][index] : infinity;
      scales[result][index] =
          is_finite(sum) ? std::max(scales[result][index], modulus(sum)) : infinity;
    }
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

/// Any operand may be a term that cancels inside the kernel, and so may a constant near 1.
void widen_for_cancellation(const KernelCall& call, Scales& scales) {
  if (!call.traits.elementwise()) {
    double size = scales.empty() ? 0 : std::ranges::max(scales);
    for (const Operand& operand : call.operands) {
      if (!operand.runs.empty()) size = std::max(size, largest(operand.clean()));
    }
    std::ranges::fill(scales, std::max(size, 1.0));
    return;
  }
  for (std::size_t index = 0; index < scales.size(); ++index) {
    double size = std::max(scales[index], 1.0);
    for (const Operand& operand : call.operands) {
      if (operand.runs.empty() || operand.literal) continue;
      size = std::max(size, magnitude(operand.clean()[operand.positions[index]]));
    }
    scales[index] = size;
  }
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
  if (stored == DType::Float64 && has_promoted_literal(call)) return DType::Float32;
  const DType computed = promoted.value_or(call.traits.elementwise() ? DType::Float32 : stored);
  return precision_of(computed).eps > precision_of(stored).eps ? computed : stored;
}

std::vector<double> operand_errors(const KernelCall& call, const Operand& operand, DType working) {
  Scales errors = moduli(operand);
  if (call.traits.arithmetic == Arithmetic::Factorization) {
    std::ranges::fill(errors, largest(operand.clean()));
  }
  const double relative = unit(size_of(working) > 2 ? working : DType::Float32, 1);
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
    case Arithmetic::Composite:
    case Arithmetic::Factorization:
      for (Scales& of_result : scales) widen_for_cancellation(call, of_result);
      break;
    default: break;
  }
  const double relative = unit(working, term_count(call));
  for (Scales& of_result : scales) {
    for (double& scale : of_result) {
      if (scale > 0) scale = scale > limits.max / 8 ? infinity : relative * scale + limits.tiny;
    }
  }
  return scales;
}

}  // namespace conformance::envelope
