#include "oracles/checks/evidence.h"

#include <algorithm>

#include <fmt/format.h>

namespace conformance::checks {
namespace {

const Observation* counterpart(const StepRecord& record, const Observation& wanted) {
  const auto found = std::ranges::find_if(record.observations, [&](const Observation& seen) {
    return seen.role == wanted.role && seen.name == wanted.name;
  });
  return found == record.observations.end() ? nullptr : &*found;
}

}  // namespace

std::string Pair::subject() const {
  if (either().role == Role::Gradient) return "the gradient of " + either().name;
  return fmt::format("{} {}", either().role, either().name);
}

std::vector<Pair> pair_observations(std::span<const StepRecord> eager,
                                    std::span<const StepRecord> compiled) {
  std::vector<Pair> pairs;
  for (std::size_t step = 0; step < eager.size(); ++step) {
    if (eager[step].raised || compiled[step].raised) continue;
    for (std::size_t position = 0; position < eager[step].observations.size(); ++position) {
      const Observation& seen = eager[step].observations[position];
      pairs.push_back({step, position, &seen, counterpart(compiled[step], seen)});
    }
    for (const Observation& seen : compiled[step].observations) {
      if (!counterpart(eager[step], seen)) pairs.push_back({.step = step, .compiled = &seen});
    }
  }
  return pairs;
}

Program with_prompt_backward(Program program, const Backward& backward) {
  const auto call = std::ranges::find_if(program.steps, [&](const Step& earlier) {
    return earlier.as<Call>() && earlier.as<Call>()->name == backward.call;
  });
  program.steps.erase(call + 1, program.steps.end());
  program.steps.push_back({backward});
  return program;
}

std::string text_of(const Scalar& value) {
  switch (value.category()) {
    case Category::Bool: return value.to_bool() ? "True" : "False";
    case Category::Integer: return fmt::to_string(value.to_int());
    case Category::Floating: return fmt::format("{}", value.to_double());
    case Category::Complex: break;
  }
  return fmt::format("({}{:+}j)", value.to_complex().real(), value.to_complex().imag());
}

Judgement mismatch(Check check, const Pair& pair, const std::string& detail) {
  return {.verdict = Verdict::Mismatch,
          .detail = fmt::format("{} {}", pair.subject(), detail),
          .step = pair.step,
          .discrepancy = Discrepancy{check, pair.either().role, pair.either().name}};
}

}  // namespace conformance::checks
