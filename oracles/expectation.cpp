#include "oracles/expectation.h"

#include <limits>
#include <numbers>

#include "oracles/envelope/envelope.h"
#include "oracles/reference.h"

namespace conformance {
namespace {

float radius_of(const Scalar& eager, DType dtype, const envelope::Bound& bound) {
  constexpr float unjudged = std::numeric_limits<float>::infinity();
  if (bound.taint) return unjudged;
  if (!is_inexact(dtype)) return 0;
  const envelope::Precision precision = envelope::precision_of(dtype);
  const envelope::Number value = eager.to_complex();
  const double stray = envelope::distance(value, bound.precise);
  const double tolerance = envelope::tolerance(bound.precise, bound.spread, precision);
  if (stray > tolerance) return unjudged;
  if (!envelope::is_finite(value)) return 0;
  // The envelope bounds each part, and a float must not round the bound down.
  const double radius =
      std::numbers::sqrt2 * std::max(stray + tolerance, 4 * precision.eps * std::abs(value));
  return std::nextafter(static_cast<float>(radius), unjudged);
}

}  // namespace

std::optional<Expectation> expectation_of(const Program& program) {
  Expectation expectation{run_reference(program)};
  envelope::Envelope envelope(program);
  while (envelope.widen()) {
  }
  if (envelope.forks(program.steps.size() - 1)) return std::nullopt;
  for (const StepRecord& record : expectation.eager) {
    auto& of_step = expectation.radii.emplace_back();
    for (const Observation& observation : record.observations) {
      const Elements& values = observation.values.data;
      const auto& bounds = envelope.bounds(expectation.radii.size() - 1, of_step.size());
      std::vector<float>& radii = of_step.emplace_back(values.size());
      for (std::size_t index = 0; index < radii.size(); ++index) {
        radii[index] = radius_of(values.get(index), values.dtype(), bounds.at(index));
      }
    }
  }
  return expectation;
}

}  // namespace conformance
