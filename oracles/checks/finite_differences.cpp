#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "oracles/checks/checks.h"
#include "oracles/checks/elements.h"
#include "oracles/checks/formulas.h"
#include "oracles/envelope/slope.h"
#include "program/flow/construct.h"
#include "program/inputs.h"

namespace conformance::checks {
namespace {

using envelope::Direction;
using envelope::Number;
using envelope::Numbers;

/// How many elements of one gradient are measured, in search of one that is wrong.
constexpr std::int64_t search_limit = 256;

/// The first call, if its backward follows at once and autograd sees all that the call does.
/// Formulas do not change from call to call, and later ones can inherit a history.
std::optional<std::size_t> call_to_measure(const Evidence& evidence) {
  const Program& program = evidence.program;
  const auto first =
      std::ranges::find_if(program.steps, [](const Step& step) { return step.as<Call>(); });
  const std::size_t step = first - program.steps.begin();
  if (step + 1 >= evidence.eager.size() || !program.steps[step + 1].as<Backward>() ||
      program.steps[step + 1].raises) {
    return std::nullopt;
  }
  const Function& function = program.function(first->as<Call>()->function);
  // A mode can hide work from autograd, and a branch can make a step in the function.
  if (!is_straight_line(function)) return std::nullopt;
  const bool writes = std::ranges::any_of(function.body, mutates);
  const auto shares = [&](const Tensor& tensor) { return shares_storage(program, tensor); };
  if (writes && std::ranges::any_of(program.tensors, shares)) return std::nullopt;
  return step;
}

/// One element of a gradient, by finite differences and by eager's formulas.
struct Measurement {
  Number measured;
  Number claimed;
  double tolerance = 0;
  bool agrees = true;
};

std::optional<Measurement> measure(const Program& program, std::size_t call, const Pair& pair,
                                   std::int64_t position) {
  const Observation& gradient = pair.either();
  Measurement measurement;
  for (const Number axis : {Number(1, 0), Number(0, 1)}) {
    if (axis.imag() != 0 && !is_complex(gradient.values.dtype())) continue;
    Direction direction = {{gradient.name, Numbers(gradient.values.data.size())}};
    direction.begin()->second[position] = axis;
    const auto slope = envelope::measure_slope(program, call, direction);
    if (!slope) return std::nullopt;
    measurement.measured += axis * slope->measured;
    measurement.claimed += axis * slope->claimed;
    measurement.tolerance += slope->tolerance;
    measurement.agrees &= slope->agrees();
  }
  return measurement;
}

/// The element, if the measured gradient there is neither eager's nor the compiler's.
std::optional<WrongElement> refute_element(const Program& program, std::size_t call,
                                           const Pair& pair, std::int64_t position) {
  const std::optional<Measurement> truth = measure(program, call, pair, position);
  if (!truth || truth->agrees) return std::nullopt;
  const Elements& eager = pair.eager->values.data;
  const WrongElement element{position, eager.get(position),
                             pair.compiled->values.data.get(position),
                             Scalar(truth->measured).to(category_of(eager.dtype())),
                             std::abs(truth->claimed - truth->measured) / 2};
  const bool wrong = std::abs(element.compiled.to_complex() - truth->measured) > element.tolerance;
  return wrong ? std::optional(element) : std::nullopt;
}

}  // namespace

void excuse_wrong_formulas(const Evidence& evidence, const Pair& pair,
                           std::vector<WrongElement>& wrong) {
  const Program& program = evidence.program;
  const std::optional<std::size_t> call = call_to_measure(evidence);
  const Observation& gradient = pair.either();
  std::vector<bool> in_doubt;
  if (call && slopes_disagree(program, *call, gradient.name)) {
    in_doubt.assign(gradient.values.data.size(), true);
  } else if (!evidence.shares_formulas) {
    in_doubt = reach_of_wrong_formulas(program, pair.step, gradient.name);
  }
  if (in_doubt.empty()) return;

  // Eager is no guide there, but where the gradient can be measured the compiler must have that.
  std::int64_t measurements = call && pair.step == *call + 1 ? search_limit : 0;
  std::vector<WrongElement> standing;
  for (WrongElement& element : wrong) {
    if (in_doubt[element.position]) {
      const auto truth =
          measurements-- > 0 ? measure(program, *call, pair, element.position) : std::nullopt;
      if (!truth) continue;
      element.precise = Scalar(truth->measured).to(element.precise.category());
      element.tolerance += truth->tolerance;
      if (std::abs(element.compiled.to_complex() - truth->measured) <= element.tolerance) continue;
    }
    standing.push_back(element);
  }
  wrong = std::move(standing);
}

Objection check_finite_differences(const Evidence& evidence) {
  if (!evidence.shares_formulas) return std::nullopt;
  const std::optional<std::size_t> measurable = call_to_measure(evidence);
  if (!measurable || !slopes_disagree(evidence.program, *measurable)) return std::nullopt;
  const std::size_t call = *measurable;
  for (const Pair& pair : evidence.pairs) {
    if (pair.step != call + 1 || !has_same_type(pair) ||
        shares_storage(evidence.program, evidence.program.tensor(pair.eager->name))) {
      continue;
    }
    const DenseTensor& gradient = pair.eager->values;
    for (std::int64_t position = 0; position < std::min(gradient.data.size(), search_limit);
         ++position) {
      const auto element = refute_element(evidence.program, call, pair, position);
      if (!element) continue;
      Judgement judgement = mismatch(
          Check::Gradient, pair,
          fmt::format("is wrong in eager too: at {} finite differences give {}, compiled {}",
                      unravel(position, gradient.sizes), text_of(element->precise),
                      text_of(element->compiled)));
      judgement.discrepancy->elements = {*element};
      judgement.discrepancy->wrong_count = 1;
      return judgement;
    }
  }
  return std::nullopt;
}

}  // namespace conformance::checks
