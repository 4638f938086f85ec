#include "reports/tolerances.h"

#include <algorithm>
#include <cmath>

namespace conformance {
namespace {

/// How far `assert_close` lets an element lie from `expected`.
double allowance(const Scalar& expected, DType dtype) {
  const double size = std::abs(expected.to_complex());
  if (!std::isfinite(size)) return 0;
  switch (real_dtype(dtype)) {
    case DType::BFloat16: return 1e-5 + (1.6e-2 * size);
    case DType::Float16: return 1e-5 + (1e-3 * size);
    case DType::Float32: return 1e-5 + (1.3e-6 * size);
    case DType::Float64: return 1e-7 + (1e-7 * size);
    default: return 0;
  }
}

bool is_refused(const WrongElement& element, DType dtype) {
  if (element.eager.category() <= Category::Integer) return element.eager != element.compiled;
  const std::complex<double> eager = element.eager.to_complex();
  const std::complex<double> compiled = element.compiled.to_complex();
  if (compiled == eager || (has_nan(compiled) && has_nan(eager))) return false;
  return !(std::abs(compiled - eager) <= allowance(element.eager, dtype));
}

}  // namespace

bool has_nan(std::complex<double> value) {
  return std::isnan(value.real()) || std::isnan(value.imag());
}

bool has_wrong_elements(const Judgement& judgement) {
  return judgement.discrepancy && !judgement.discrepancy->elements.empty();
}

Gap gap_of(const Finding& finding) {
  if (!has_wrong_elements(finding.judgement)) return Gap::None;
  const auto refuses = [&](DType guess) {
    const DType dtype = finding.wrong_tensor ? finding.wrong_tensor->dtype : guess;
    return std::ranges::any_of(
        finding.judgement.discrepancy->elements,
        [&](const WrongElement& element) { return is_refused(element, dtype); });
  };
  if (refuses(DType::BFloat16)) return Gap::BeyondDefaults;
  return refuses(DType::Float64) ? Gap::Undecided : Gap::WithinDefaults;
}

std::optional<WrongTensor> wrong_tensor_of(const Expectation& expectation,
                                           const Judgement& judgement) {
  const Discrepancy& discrepancy = *judgement.discrepancy;
  const std::size_t step = judgement.step.value();
  if (step >= expectation.eager.size()) return std::nullopt;
  const std::vector<Observation>& observations = expectation.eager[step].observations;
  const auto found = std::ranges::find_if(observations, [&](const Observation& observation) {
    return observation.role == discrepancy.role && observation.name == discrepancy.name;
  });
  if (found == observations.end()) return std::nullopt;
  const Elements& values = found->values.data;
  const std::vector<float>& radii = expectation.radii.at(step).at(found - observations.begin());
  WrongTensor tensor{values.dtype(), true};
  for (std::int64_t index = 0; tensor.is_tight && index < values.size(); ++index) {
    tensor.is_tight = radii.at(index) <= allowance(values.get(index), values.dtype());
  }
  return tensor;
}

}  // namespace conformance
