#include "oracles/checks/elements.h"

#include <algorithm>
#include <numbers>

namespace conformance::checks {
namespace {

using envelope::Bound;
using envelope::Number;

/// The modulus of the difference, as a reproducer computes it.
double error_of(const Scalar& value, const Scalar& precise) {
  const Number difference = value.to_complex() - precise.to_complex();
  return envelope::is_finite(difference)
             ? std::abs(difference)
             : envelope::distance(value.to_complex(), precise.to_complex());
}

/// As `torch.isnan` has it: which part of a complex number is NaN depends on the formula.
bool is_nan(const Scalar& value) {
  return std::isnan(value.to_complex().real()) || std::isnan(value.to_complex().imag());
}

std::optional<WrongElement> as_wrong(std::int64_t position, const Elements& eager,
                                     const Elements& compiled, const Bound& bound) {
  if (bound.taint) return std::nullopt;
  WrongElement element{position, eager.get(position), compiled.get(position), eager.get(position)};
  if (!is_inexact(eager.dtype())) return element;
  element.precise = Scalar(bound.precise).to(category_of(eager.dtype()));
  // The envelope bounds each part of a complex number.
  element.tolerance =
      (is_complex(eager.dtype()) ? std::numbers::sqrt2 : 1) *
      envelope::tolerance(bound.precise, bound.spread, envelope::precision_of(eager.dtype()));
  if (error_of(element.compiled, element.precise) <= element.tolerance) return std::nullopt;
  return element;
}

/// The elements of both sides. There are none if they cannot be compared.
class Sides {
 public:
  explicit Sides(const Pair& pair) {
    const Elements& present = pair.either().values.data;
    if (pair.either().role == Role::Gradient && !(pair.eager && pair.compiled)) {
      zeros_ = Elements(present.dtype(), present.size());
      (pair.eager ? eager_ : compiled_) = &present;
    } else if (has_same_type(pair)) {
      eager_ = &present;
      compiled_ = &pair.compiled->values.data;
    }
  }

  const Elements& eager() const { return eager_ ? *eager_ : zeros_; }
  const Elements& compiled() const { return compiled_ ? *compiled_ : zeros_; }

 private:
  Elements zeros_;
  const Elements* eager_ = nullptr;
  const Elements* compiled_ = nullptr;
};

bool is_untouched_input(const Program& program, const Pair& pair) {
  const Observation& eager = *pair.eager;
  return eager.role == Role::Input && pair.compiled && eager.values == pair.compiled->values &&
         eager.values == initial_values(program, program.tensor(eager.name));
}

}  // namespace

bool has_same_type(const Pair& pair) {
  return pair.eager && pair.compiled && pair.eager->values.sizes == pair.compiled->values.sizes &&
         pair.eager->values.dtype() == pair.compiled->values.dtype();
}

std::vector<std::int64_t> differences(const Elements& eager, const Elements& compiled) {
  std::vector<std::int64_t> positions;
  if (eager == compiled) return positions;
  const bool inexact = is_inexact(eager.dtype());
  const double margin =
      (size_of(real_dtype(eager.dtype())) > 2 ? 4 : 2) * envelope::precision_of(eager.dtype()).eps;
  for (std::int64_t position = 0; position < eager.size(); ++position) {
    const Scalar expected = eager.get(position);
    const Scalar actual = compiled.get(position);
    const bool close = inexact ? envelope::distance(expected.to_complex(), actual.to_complex()) <=
                                     margin * envelope::magnitude(expected.to_complex())
                               : expected == actual;
    if (!close) positions.push_back(position);
  }
  return positions;
}

std::vector<WrongElement> wrong_elements(const Evidence& evidence, const Pair& pair) {
  const Sides sides(pair);
  const std::vector<std::int64_t> suspects = differences(sides.eager(), sides.compiled());
  std::vector<WrongElement> wrong;
  if (suspects.empty()) return wrong;
  if (!pair.eager) {
    for (const std::int64_t position : suspects) {
      const Scalar zero = sides.eager().get(position);
      wrong.push_back({position, zero, sides.compiled().get(position), zero});
    }
    return wrong;
  }
  do {
    wrong.clear();
    const std::vector<Bound>& bounds = evidence.envelope.bounds(pair.step, pair.position);
    for (const std::int64_t position : suspects) {
      if (auto element = as_wrong(position, sides.eager(), sides.compiled(), bounds.at(position))) {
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

std::vector<std::int64_t> unjudged_differences(const Evidence& evidence, const Pair& pair) {
  if (!pair.eager) return {};
  const Sides sides(pair);
  std::vector<std::int64_t> positions = differences(sides.eager(), sides.compiled());
  if (positions.empty()) return positions;
  const std::vector<Bound>& bounds = evidence.envelope.bounds(pair.step, pair.position);
  std::erase_if(positions, [&](std::int64_t position) {
    return !bounds.at(position).taint ||
           (is_nan(sides.eager().get(position)) && is_nan(sides.compiled().get(position)));
  });
  return positions;
}

std::vector<JudgedShare> judged_shares(const Evidence& evidence) {
  std::vector<JudgedShare> shares;
  for (const Pair& pair : evidence.pairs) {
    if (!pair.eager || is_untouched_input(evidence.program, pair)) continue;
    const auto size =
        static_cast<double>(std::max<std::int64_t>(pair.eager->values.data.size(), 1));
    const bool comparable = has_same_type(pair) || pair.eager->role == Role::Gradient;
    const auto unjudged = static_cast<double>(unjudged_differences(evidence, pair).size());
    shares.push_back(
        {pair.step, pair.eager->role, pair.eager->name, comparable ? 1 - unjudged / size : 0});
  }
  return shares;
}

}  // namespace conformance::checks
