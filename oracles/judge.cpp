#include "oracles/judge.h"

#include <algorithm>

#include <fmt/format.h>

#include "oracles/checks/checks.h"
#include "oracles/reference.h"
#include "program/flow/construct.h"

namespace conformance {
namespace {

using checks::Objection;

/// In falling order of severity. The first objection is the verdict.
constexpr Objection (*ordered_checks[])(const checks::Evidence&) = {
    checks::check_values,      checks::check_gradients, checks::check_mutated_inputs,
    checks::check_dtypes,      checks::check_shapes,    checks::check_aliases,
    checks::check_lost_errors, checks::check_strides,   checks::check_finite_differences,
    checks::check_coverage,
};

std::string summary(const Failure& failure) {
  return fmt::format("{}: {}", failure.type, failure.message.substr(0, failure.message.find('\n')));
}

Objection find_invalid_step(const Program& program, const Execution& reference) {
  for (std::size_t step = 0; step < reference.size(); ++step) {
    const std::optional<Failure>& raised = reference[step].raised;
    if (is_as_marked(program.steps[step], raised)) continue;
    return Judgement{.verdict = Verdict::Invalid,
                     .detail = raised ? "eager raises " + summary(*raised)
                                      : "eager raises nothing at a step that is marked to raise",
                     .step = step,
                     .failure = raised};
  }
  return std::nullopt;
}

/// A compiler that differentiates ahead of time may raise a backward's error at its call.
bool raises_in_backward(const Program& program, const Step& step) {
  const auto* call = step.as<Call>();
  return call && std::ranges::any_of(program.steps, [&](const Step& later) {
           return later.raises && later.as<Backward>() && later.as<Backward>()->call == call->name;
         });
}

/// How much of its writing a call has done when it raises is up to the compiler.
bool leaves_memory_undefined(const Program& program, const Step& step) {
  const auto* call = step.as<Call>();
  return call && step.raises && has_side_effects(program, program.function(call->function));
}

Judgement compare(const Program& program, const Execution& reference, const Execution& candidate,
                  envelope::Envelope& envelope, bool shares_formulas) {
  std::size_t comparable = 0;
  while (comparable < program.steps.size()) {
    const Step& step = program.steps[comparable];
    const std::optional<Failure> raised =
        comparable < candidate.size()
            ? candidate[comparable].raised
            : Failure{.type = "exit", .message = "the back end stopped before this step"};
    if (raised && (!step.raises || comparable >= candidate.size())) {
      if (raises_in_backward(program, step)) break;
      if (envelope.fragile(comparable)) {
        return {.verdict = Verdict::Inconclusive,
                .detail = "undefined values may be the cause of " + summary(*raised),
                .step = comparable};
      }
      return {Verdict::Crash, summary(*raised), comparable, std::nullopt, raised};
    }
    ++comparable;
    if (leaves_memory_undefined(program, step)) break;
  }

  const auto eager = std::span(reference).first(comparable);
  const auto compiled = std::span(candidate).first(comparable);
  const checks::Evidence evidence{
      program,        eager, compiled, envelope, checks::pair_observations(eager, compiled),
      shares_formulas};
  for (const auto check : ordered_checks) {
    if (Objection objection = check(evidence)) return *objection;
  }
  return {};
}

/// Past a branch that rounding may decide, nothing at all can be said: not even a dtype.
Judgement examine(const Program& program, const Execution& reference, const Execution& candidate,
                  envelope::Envelope& envelope, bool shares_formulas) {
  Judgement judgement = compare(program, reference, candidate, envelope, shares_formulas);
  if (std::ranges::all_of(program.functions, is_straight_line)) return judgement;
  const std::size_t last = judgement.step.value_or(program.steps.size() - 1);
  // A failure stands only once the widest bounds have been tried.
  while (!envelope.forks(last) && is_failure(judgement.verdict) && envelope.widen()) continue;
  if (!envelope.forks(last)) return judgement;
  return {Verdict::Inconclusive, "a branch on data lies within rounding of its threshold", last};
}

}  // namespace

Judgement judge(const Program& program, const Outcome& outcome) {
  const Execution reference = run_reference(program);
  if (Objection invalid = find_invalid_step(program, reference)) return *invalid;
  if (outcome.unsupported) return {Verdict::Unsupported, *outcome.unsupported};

  envelope::Envelope envelope(program, outcome.single_precision ? DType::Float32 : DType::Float64);
  if (outcome.eager && *outcome.eager != reference) {
    const Judgement own =
        examine(program, reference, *outcome.eager, envelope, /*shares_formulas=*/false);
    if (is_failure(own.verdict)) {
      return {Verdict::Inconclusive,
              "the target's eager disagrees with the reference: " + own.detail, own.step};
    }
  }
  // A compiler that sits on an eager PyTorch of its own takes its derivatives from it.
  return examine(program, reference, outcome.compiled, envelope, outcome.eager.has_value());
}

}  // namespace conformance
