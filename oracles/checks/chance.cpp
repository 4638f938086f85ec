#include <algorithm>
#include <functional>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "oracles/checks/checks.h"
#include "oracles/checks/elements.h"
#include "oracles/envelope/lines.h"
#include "oracles/reference.h"

namespace conformance::checks {
namespace {

/// If no two of this many draws are alike, a chance likeness is rarer than 1 in 10,000.
constexpr std::uint64_t seed_count = 128;

/// Rounding can make or unmake a zero, but hardly in this many places.
constexpr std::ptrdiff_t stray_zeros = 4;

/// What tells one draw from another: where the zeros are if there are some, and else the values.
using Pattern = std::vector<double>;

Pattern zeros_of(const Elements& values) {
  Pattern zeros(values.size());
  for (std::int64_t index = 0; index < values.size(); ++index) {
    zeros[index] = values.get(index).to_bool() ? 0 : 1;
  }
  return zeros;
}

Pattern pattern_of(const Elements& values) {
  Pattern pattern = zeros_of(values);
  if (std::ranges::count(pattern, 1) > 0) return pattern;
  for (std::int64_t index = 0; index < values.size(); ++index) {
    const double value = values.get(index).to_complex().real();
    pattern[index] = std::isnan(value) ? 0 : value;
  }
  return pattern;
}

/// The patterns of the slices along an axis.
std::vector<Pattern> patterns_along(const DenseTensor& values, std::int64_t axis) {
  const Pattern whole = pattern_of(values.data);
  const envelope::Lines lines(values.sizes, std::array{axis});
  std::vector<Pattern> slices(lines.steps.size());
  for (std::size_t slice = 0; slice < slices.size(); ++slice) {
    for (const std::int64_t start : lines.starts) {
      slices[slice].push_back(whole[start + lines.steps[slice]]);
    }
  }
  return slices;
}

/// Eager's runs from other seeds, which are made when they are first needed.
class Samples {
 public:
  explicit Samples(const Evidence& evidence) : evidence_(evidence) {}

  /// What each run has for the pair; nothing if chance decides its shape.
  std::vector<const DenseTensor*> of(const Pair& pair) {
    const Program& program = evidence_.program;
    while (runs_.size() < seed_count) {
      runs_.push_back(run_reference(program, (runs_.size() + 1) * program.steps.size()));
    }
    std::vector<const DenseTensor*> values;
    for (const Execution& run : runs_) {
      if (pair.step >= run.size() || pair.position >= run[pair.step].observations.size()) return {};
      values.push_back(&run[pair.step].observations[pair.position].values);
      if (values.back()->sizes != pair.eager->values.sizes) return {};
    }
    return values;
  }

 private:
  const Evidence& evidence_;
  std::vector<Execution> runs_;
};

bool are_all_different(const std::vector<Pattern>& patterns) {
  return !patterns.empty() && std::set(patterns.begin(), patterns.end()).size() == patterns.size();
}

Objection check_fresh_outputs(const Pair& pair, const Pair& earlier, Samples& samples) {
  const auto repeats = [&](const Observation* Pair::* side) {
    return pattern_of((pair.*side)->values.data) == pattern_of((earlier.*side)->values.data);
  };
  if (!repeats(&Pair::compiled) || repeats(&Pair::eager)) return std::nullopt;
  std::vector<Pattern> patterns;
  for (const Pair* each : {&pair, &earlier}) {
    const std::vector<const DenseTensor*> drawn = samples.of(*each);
    if (drawn.empty()) return std::nullopt;
    for (const DenseTensor* values : drawn) patterns.push_back(pattern_of(values->data));
  }
  if (!are_all_different(patterns)) return std::nullopt;
  Judgement judgement =
      mismatch(Check::RepeatedDraws, pair,
               fmt::format("has the random numbers of {}{}", earlier.subject(),
                           earlier.step == pair.step ? "" : " of an earlier call"));
  judgement.discrepancy->other = OutputOfStep{earlier.step, earlier.eager->name};
  return judgement;
}

Objection check_fresh_slices(const Pair& pair, std::int64_t axis, Samples& samples) {
  const auto repeats = [&](const Observation& side) {
    const std::vector<Pattern> slices = patterns_along(side.values, axis);
    return std::ranges::adjacent_find(slices, std::not_equal_to{}) == slices.end();
  };
  if (!repeats(*pair.compiled) || repeats(*pair.eager)) return std::nullopt;
  std::vector<Pattern> patterns;
  for (const DenseTensor* values : samples.of(pair)) {
    const std::vector<Pattern> slices = patterns_along(*values, axis);
    patterns.insert(patterns.end(), {slices.front(), slices.back()});
  }
  if (!are_all_different(patterns)) return std::nullopt;
  Judgement judgement =
      mismatch(Check::RepeatedDraws, pair,
               fmt::format("has the same random numbers all along axis {}", axis));
  judgement.discrepancy->axis = axis;
  return judgement;
}

Objection check_backward_mask(const Pair& gradient, const Pair& output, Samples& samples) {
  const auto disagreements = [](const DenseTensor& left, const DenseTensor& right) {
    const Pattern zeros = zeros_of(left.data);
    return std::inner_product(zeros.begin(), zeros.end(), zeros_of(right.data).begin(),
                              std::ptrdiff_t{0}, std::plus{}, std::not_equal_to{});
  };
  if (disagreements(gradient.compiled->values, output.compiled->values) < stray_zeros ||
      disagreements(gradient.eager->values, output.eager->values) > 0) {
    return std::nullopt;
  }
  const std::vector<const DenseTensor*> gradients = samples.of(gradient);
  const std::vector<const DenseTensor*> outputs = samples.of(output);
  if (gradients.size() != outputs.size()) return std::nullopt;
  std::vector<Pattern> masks;
  for (std::size_t run = 0; run < outputs.size(); ++run) {
    if (disagreements(*gradients[run], *outputs[run]) > 0) return std::nullopt;
    masks.push_back(zeros_of(outputs[run]->data));
  }
  if (!are_all_different(masks)) return std::nullopt;
  Judgement judgement =
      mismatch(Check::BackwardMask, gradient,
               fmt::format("is not masked where {} is, and in eager it is", output.subject()));
  judgement.discrepancy->other = OutputOfStep{output.step, output.eager->name};
  return judgement;
}

}  // namespace

Objection check_laws_of_chance(const Evidence& evidence) {
  if (evidence.envelope.premises().same_draws) return std::nullopt;
  Samples samples(evidence);
  Hearing hearing;
  std::vector<const Pair*> outputs;
  for (const Pair& pair : evidence.pairs) {
    if (!has_same_type(pair) || pair.eager->role == Role::Input) continue;
    const Shape& sizes = pair.eager->values.sizes;
    const bool is_output = pair.eager->role == Role::Output;
    for (const Pair* earlier : outputs) {
      if (earlier->eager->values.sizes != sizes) continue;
      hearing.hear(is_output ? check_fresh_outputs(pair, *earlier, samples)
                             : check_backward_mask(pair, *earlier, samples));
    }
    if (!is_output) continue;
    for (std::int64_t axis = 0; axis < std::ssize(sizes); ++axis) {
      hearing.hear(check_fresh_slices(pair, axis, samples));
    }
    outputs.push_back(&pair);
  }
  return hearing.gravest();
}

}  // namespace conformance::checks
