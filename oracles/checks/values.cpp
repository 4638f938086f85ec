#include <algorithm>
#include <numbers>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "oracles/checks/checks.h"

namespace conformance::checks {
namespace {

using envelope::Bound;
using envelope::Number;

constexpr std::size_t reported_elements = 5;

bool same_type(const Pair& pair) {
  return pair.eager && pair.compiled && pair.eager->values.sizes == pair.compiled->values.sizes &&
         pair.eager->values.dtype() == pair.compiled->values.dtype();
}

/// The positions at which the compiler is not within 4 eps of eager.
std::vector<std::int64_t> differences(const Elements& eager, const Elements& compiled) {
  std::vector<std::int64_t> positions;
  if (eager == compiled) return positions;
  const bool inexact = is_inexact(eager.dtype());
  const double eps = envelope::precision_of(eager.dtype()).eps;
  for (std::int64_t position = 0; position < eager.size(); ++position) {
    const Scalar expected = eager.get(position);
    const Scalar actual = compiled.get(position);
    const bool close = inexact ? envelope::distance(expected.to_complex(), actual.to_complex()) <=
                                     4 * eps * envelope::magnitude(expected.to_complex())
                               : expected == actual;
    if (!close) positions.push_back(position);
  }
  return positions;
}

/// The modulus of the difference, as a reproducer computes it.
double error_of(const Scalar& value, const Scalar& precise) {
  const Number difference = value.to_complex() - precise.to_complex();
  return envelope::is_finite(difference)
             ? std::abs(difference)
             : envelope::distance(value.to_complex(), precise.to_complex());
}

std::optional<WrongElement> as_wrong(std::int64_t position, const Elements& eager,
                                     const Elements& compiled, const Bound& bound) {
  if (!bound.judged) return std::nullopt;
  WrongElement element{position, eager.get(position), compiled.get(position), eager.get(position)};
  if (!is_inexact(eager.dtype())) return element;
  element.precise = Scalar(bound.precise).to(category_of(eager.dtype()));
  // The envelope bounds each part of a complex number.
  element.tolerance =
      (is_complex(eager.dtype()) ? std::numbers::sqrt2 : 1) *
      envelope::tolerance(bound.precise, bound.spread, envelope::precision_of(eager.dtype()));
  if (error_of(element.eager, element.precise) > element.tolerance) return std::nullopt;
  if (error_of(element.compiled, element.precise) <= element.tolerance) return std::nullopt;
  return element;
}

/// The elements of `compiled` that no amount of jitter explains, worst first.
std::vector<WrongElement> wrong_elements(const Evidence& evidence, const Pair& pair,
                                         const Elements& compiled) {
  const Elements& eager = pair.eager->values.data;
  const std::vector<std::int64_t> suspects = differences(eager, compiled);
  std::vector<WrongElement> wrong;
  if (suspects.empty()) return wrong;
  do {
    wrong.clear();
    const std::vector<Bound>& bounds = evidence.envelope.bounds(pair.step, pair.position);
    for (const std::int64_t position : suspects) {
      if (auto element = as_wrong(position, eager, compiled, bounds.at(position))) {
        wrong.push_back(*element);
      }
    }
  } while (!wrong.empty() && evidence.envelope.widen());
  std::ranges::stable_sort(wrong, std::greater{}, [](const WrongElement& element) {
    const double error = error_of(element.compiled, element.precise);
    return element.tolerance > 0 ? error / element.tolerance : error;
  });
  return wrong;
}

Objection compare_elements(const Evidence& evidence, const Pair& pair, Check check) {
  std::vector<WrongElement> wrong = wrong_elements(evidence, pair, pair.compiled->values.data);
  if (wrong.empty()) return std::nullopt;
  const DenseTensor& eager = pair.eager->values;
  Judgement judgement =
      mismatch(check, pair,
               fmt::format("is wrong in {} of {} elements: at {} eager has {}, compiled {}",
                           wrong.size(), eager.data.size(), unravel(wrong[0].position, eager.sizes),
                           text_of(wrong[0].eager), text_of(wrong[0].compiled)));
  judgement.discrepancy->wrong_count = std::ssize(wrong);
  wrong.resize(std::min(wrong.size(), reported_elements));
  judgement.discrepancy->elements = std::move(wrong);
  return judgement;
}

/// A gradient that is absent counts as zeros.
Objection compare_with_absent(const Evidence& evidence, const Pair& pair) {
  const Elements& present = pair.either().values.data;
  const Elements zeros(present.dtype(), present.size());
  const std::size_t count = pair.eager ? wrong_elements(evidence, pair, zeros).size()
                                       : differences(zeros, present).size();
  if (count == 0) return std::nullopt;
  Judgement judgement = mismatch(Check::Gradient, pair,
                                 pair.eager ? "is missing" : "is not zero, and eager has none");
  judgement.discrepancy->wrong_count = static_cast<std::int64_t>(count);
  return judgement;
}

Objection check_role(const Evidence& evidence, Role role, Check check) {
  for (const Pair& pair : evidence.pairs) {
    if (pair.either().role != role) continue;
    Objection objection;
    if (same_type(pair)) {
      objection = compare_elements(evidence, pair, check);
    } else if (role == Role::Gradient && !(pair.eager && pair.compiled)) {
      objection = compare_with_absent(evidence, pair);
    }
    if (objection) return objection;
  }
  return std::nullopt;
}

bool differs(const Pair& pair) {
  return same_type(pair) &&
         !differences(pair.eager->values.data, pair.compiled->values.data).empty();
}

}  // namespace

Objection check_values(const Evidence& evidence) {
  return check_role(evidence, Role::Output, Check::Value);
}

Objection compare_gradients(const Evidence& evidence) {
  return check_role(evidence, Role::Gradient, Check::Gradient);
}

Objection check_gradients(const Evidence& evidence) {
  Objection objection = compare_gradients(evidence);
  if (!objection) return std::nullopt;
  const auto in_doubt = [&](const char* reason) {
    return Judgement{Verdict::Inconclusive, objection->detail + reason, objection->step};
  };
  if (gives_timely_gradient(evidence, *objection->step)) {
    return in_doubt(", but eager has used data that changed after the call");
  }
  // A compiler that shares eager's formulas has no excuse for differing from them.
  if (eager_gradient_is_wrong(evidence) ||
      (!evidence.shares_formulas && has_wrong_formula(evidence.program, *objection->step))) {
    return in_doubt(", but finite differences refute eager");
  }
  if (gives_gradient_of_unwritten_data(evidence, *objection->step)) {
    return in_doubt(", but eager has used data that the call went on to overwrite");
  }
  return objection;
}

Objection check_mutated_inputs(const Evidence& evidence) {
  return check_role(evidence, Role::Input, Check::MutatedInput);
}

Objection check_coverage(const Evidence& evidence) {
  if (std::ranges::none_of(evidence.pairs, differs)) return std::nullopt;
  std::int64_t total = 0;
  std::int64_t unjudged = 0;
  const Pair* doubtful = nullptr;
  for (const Pair& pair : evidence.pairs) {
    if (!same_type(pair)) continue;
    const Observation& eager = *pair.eager;
    const bool untouched =
        eager.role == Role::Input && eager.values == pair.compiled->values &&
        eager.values == initial_values(evidence.program, evidence.program.tensor(eager.name));
    if (untouched) continue;
    const std::vector<Bound>& bounds = evidence.envelope.bounds(pair.step, pair.position);
    total += std::ssize(bounds);
    unjudged += std::ranges::count(bounds, false, &Bound::judged);
    for (const std::int64_t position : differences(eager.values.data, pair.compiled->values.data)) {
      if (!doubtful && !bounds[position].judged) doubtful = &pair;
    }
  }
  if (!doubtful || 2 * unjudged <= total) return std::nullopt;
  return Judgement{.verdict = Verdict::Inconclusive,
                   .detail = fmt::format("{} differs, but {} of {} elements are undefined or too "
                                         "sensitive to rounding to be judged",
                                         doubtful->subject(), unjudged, total),
                   .step = doubtful->step};
}

}  // namespace conformance::checks
