#include "bundle/compare.h"

#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace conformance::bundle {
namespace {

bool lies_within(const Scalar& eager, const Scalar& compiled, double radius) {
  if (eager == compiled || std::isinf(radius)) return true;
  if (eager.category() <= Category::Integer) return false;
  const auto gap = [](double left, double right) {
    return left == right || (std::isnan(left) && std::isnan(right)) ? 0 : left - right;
  };
  const std::complex<double> left = eager.to_complex();
  const std::complex<double> right = compiled.to_complex();
  return std::hypot(gap(left.real(), right.real()), gap(left.imag(), right.imag())) <= radius;
}

/// What is wrong, or nothing.
std::string complaint(const Observation& eager, const Observation& compiled,
                      const std::vector<float>& radii) {
  const DenseTensor& values = eager.values;
  if (eager.name != compiled.name || values.dtype() != compiled.values.dtype() ||
      values.sizes != compiled.values.sizes) {
    return fmt::format("is not {}{}", values.dtype(), values.sizes);
  }
  for (std::int64_t index = 0; index < values.data.size(); ++index) {
    if (!lies_within(values.data.get(index), compiled.values.data.get(index), radii.at(index))) {
      return fmt::format("is wrong at {}", unravel(index, values.sizes));
    }
  }
  return eager.aliases == compiled.aliases ? "" : "has another storage than in eager";
}

/// Whether an element that has no bound differs by more than the last few bits.
bool differs_where_unbounded(const Elements& eager, const Elements& compiled,
                             const std::vector<float>& radii) {
  for (std::int64_t index = 0; index < eager.size(); ++index) {
    if (!std::isinf(radii.at(index))) continue;
    const Scalar value = eager.get(index);
    const double size = std::abs(value.to_complex());
    if (!lies_within(value, compiled.get(index), std::isfinite(size) ? 0x1p-21 * size : 0)) {
      return true;
    }
  }
  return false;
}

}  // namespace

Judgement compare(const Expectation& expected, const Outcome& outcome) {
  if (outcome.unsupported) return {Verdict::Unsupported, *outcome.unsupported};
  Judgement judgement;
  for (std::size_t step = 0; step < expected.eager.size(); ++step) {
    const StepRecord& eager = expected.eager[step];
    const StepRecord& compiled = outcome.compiled.at(step);
    if (compiled.raised && !eager.raised) {
      return {.verdict = Verdict::Crash,
              .detail = compiled.raised->message,
              .step = step,
              .failure = compiled.raised};
    }
    if (eager.raised && !compiled.raised)
      return {Verdict::Mismatch, "nothing is raised where eager raises", step};
    if (eager.observations.size() != compiled.observations.size())
      return {Verdict::Mismatch, "a result is missing, or one too many", step};
    for (std::size_t index = 0; index < eager.observations.size(); ++index) {
      const Observation& observation = eager.observations[index];
      const std::string wrong =
          complaint(observation, compiled.observations[index], expected.radii.at(step).at(index));
      if (!wrong.empty())
        return {Verdict::Mismatch,
                fmt::format("{} {} {}", observation.role, observation.name, wrong), step};
      if (differs_where_unbounded(observation.values.data, compiled.observations[index].values.data,
                                  expected.radii[step][index])) {
        judgement = inconclusive("a result differs where it has no bound",
                                 fmt::format("{} {}", observation.role, observation.name), step);
      }
    }
  }
  return judgement;
}

}  // namespace conformance::bundle
