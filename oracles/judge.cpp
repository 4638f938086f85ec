#include "oracles/judge.h"

#include <algorithm>

#include <fmt/format.h>

#include "oracles/checks/checks.h"
#include "oracles/checks/elements.h"
#include "oracles/reference.h"
#include "program/flow/combinator.h"
#include "program/flow/construct.h"

namespace conformance {
namespace {

using checks::Hearing;
using checks::Objection;
using Steps = std::span<const StepRecord>;

struct CheckRow {
  Objection (*check)(const checks::Evidence&);
  /// It is skipped for a back end that does not promise this.
  EnumSet<Promise> about;
};

/// In falling order of severity. The first failure is the verdict, or else the first doubt.
constexpr CheckRow ordered_checks[] = {
    {checks::check_values},
    {checks::check_gradients},
    {checks::check_mutated_inputs},
    {checks::check_dtypes},
    {checks::check_shapes},
    {checks::check_laws_of_chance},
    {checks::check_requires_grad, Promise::Gradients},
    {checks::check_aliases, Promise::Aliases},
    {checks::check_shared_outputs, Promise::Aliases},
    {checks::check_lost_errors},
    {checks::check_strides, Promise::Strides},
    {checks::check_finite_differences},
    {checks::check_coverage},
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

/// The steps up to a call that both writes and raises. How much it has written is up to the
/// compiler.
std::size_t defined_steps(const Program& program) {
  const auto last = std::ranges::find_if(program.steps, [&](const Step& step) {
    const auto* call = step.as<Call>();
    return call && step.raises && has_side_effects(program, program.function(call->function));
  });
  return std::min<std::size_t>(last - program.steps.begin() + 1, program.steps.size());
}

/// How many steps come before one that raises without being marked to, or before the run's end.
std::size_t finished_steps(const Program& program, Steps run) {
  std::size_t count = 0;
  while (count < std::min(run.size(), program.steps.size()) &&
         (!run[count].raised || program.steps[count].raises)) {
    ++count;
  }
  return count;
}

bool has_same_draws(Steps reference, Steps candidate) {
  for (std::size_t step = 0; step < std::min(reference.size(), candidate.size()); ++step) {
    if (!candidate[step].raised && candidate[step].next_draw != reference[step].next_draw) {
      return false;
    }
  }
  return true;
}

/// The part of a run that is to be judged.
struct Scope {
  std::size_t steps = 0;
  /// Mismatches of the target's own eager, in results that then say nothing about its compiler.
  std::vector<Judgement> excused;
  EnumSet<Promise> unpromised;
  bool shares_formulas = false;

  bool excuses(const checks::Pair& pair) const {
    // A back end that never writes to an input need not show it. One that it shows must be intact.
    if (!pair.compiled && pair.eager->role == Role::Input &&
        unpromised.contains(Promise::InputWrites)) {
      return true;
    }
    return std::ranges::any_of(excused, [&](const Judgement& each) {
      return each.step == pair.step && each.discrepancy->role == pair.either().role &&
             each.discrepancy->name == pair.either().name;
    });
  }
};

/// One run of a program, set against the reference's.
class Comparison {
 public:
  Comparison(const Program& program, Steps reference, Steps candidate, DType widest)
      : program_(program),
        reference_(reference),
        candidate_(candidate),
        envelope_(program, {widest, has_same_draws(reference, candidate)}) {}

  /// Past a branch that rounding may decide, nothing at all can be said: not even a dtype.
  Judgement examine(Scope scope) {
    Judgement judgement = compare(scope);
    if (scope.steps == 0 || std::ranges::all_of(program_.functions, is_straight_line)) {
      return judgement;
    }
    const std::size_t last = is_failure(judgement.verdict) ? *judgement.step : scope.steps - 1;
    // A failure stands only once the widest bounds have been tried.
    while (!envelope_.forks(last) && is_failure(judgement.verdict) && envelope_.widen()) continue;
    if (!envelope_.forks(last)) return judgement;
    for (scope.steps = 0; !envelope_.forks(scope.steps);) ++scope.steps;
    judgement = examine(scope);
    if (is_failure(judgement.verdict)) return judgement;
    return inconclusive("a branch on data lies within rounding of its threshold", "", scope.steps);
  }

 private:
  Objection object_to_stop(std::size_t step) {
    const Failure raised =
        step < candidate_.size()
            ? *candidate_[step].raised
            : Failure{.type = "exit", .message = "the back end stopped before this step"};
    if (step < candidate_.size()) {
      if (checks::is_error_of_backward(program_, step, raised)) return std::nullopt;
      if (envelope_.fragile(step)) {
        return inconclusive("undefined values may cause an error", summary(raised), step);
      }
    }
    return Judgement{Verdict::Crash, summary(raised), step, std::nullopt, raised};
  }

  Judgement compare(const Scope& scope) {
    const std::size_t defined = std::min(scope.steps, defined_steps(program_));
    const std::size_t comparable = std::min(defined, finished_steps(program_, candidate_));
    Hearing hearing;
    if (comparable < defined && hearing.hear(object_to_stop(comparable))) return *hearing.gravest();

    const Steps eager = reference_.first(comparable);
    const Steps compiled = candidate_.first(comparable);
    checks::Evidence evidence{program_,
                              eager,
                              compiled,
                              envelope_,
                              checks::pair_observations(eager, compiled),
                              scope.shares_formulas};
    std::erase_if(evidence.pairs, [&](const checks::Pair& pair) { return scope.excuses(pair); });
    for (const auto& [check, about] : ordered_checks) {
      if (!(about & scope.unpromised).empty()) continue;
      if (hearing.hear(check(evidence))) return *hearing.gravest();
    }
    Judgement judgement = hearing.gravest().value_or(Judgement{});
    judgement.judged = checks::judged_shares(evidence);
    return judgement;
  }

  const Program& program_;
  Steps reference_;
  Steps candidate_;
  envelope::Envelope envelope_;
};

/// Takes out of the scope what the target's own eager has otherwise than the reference, and gives
/// the first such difference.
Objection leave_out_disagreements(Comparison own, Scope& scope) {
  Objection first;
  for (;;) {
    const Judgement judgement = own.examine({scope.steps, scope.excused, scope.unpromised});
    if (!is_failure(judgement.verdict)) return first;
    if (!first) first = judgement;
    if (judgement.discrepancy && judgement.discrepancy->check != Check::LostError) {
      scope.excused.push_back(judgement);
    } else {
      scope.steps = *judgement.step;
    }
  }
}

Judgement judge_valid(const Program& program, const Execution& reference, const Outcome& outcome) {
  const DType widest = outcome.single_precision ? DType::Float32 : DType::Float64;
  Scope scope{.steps = program.steps.size(),
              .unpromised = outcome.unpromised,
              .shares_formulas = outcome.shares_gradient_formulas && !outcome.unsupported};
  // PyTorch does not say how a combinator lays out its results.
  for (const Function& function : program.functions) {
    if (!combinators_in(function).empty()) scope.unpromised |= Promise::Strides;
  }
  if (outcome.unsupported) scope.steps = finished_steps(program, outcome.compiled);
  Objection disagreement;
  if (outcome.eager && *outcome.eager != reference) {
    disagreement = leave_out_disagreements({program, reference, *outcome.eager, widest}, scope);
    // A worker need not compile a program on which its eager has failed, even with an excuse.
    if (outcome.compiled.empty()) {
      if (!disagreement) disagreement = find_invalid_step(program, *outcome.eager);
      if (disagreement) scope.steps = 0;
    }
  }

  Judgement judgement = Comparison(program, reference, outcome.compiled, widest).examine(scope);
  if (!is_failure(judgement.verdict) && outcome.unsupported) {
    return {Verdict::Unsupported, *outcome.unsupported};
  }
  if (!is_failure(judgement.verdict) && disagreement) {
    judgement = inconclusive("the target's eager disagrees with the reference",
                             disagreement->detail, disagreement->step);
  }
  judgement.eager_differs = disagreement.has_value();
  return judgement;
}

}  // namespace

Judgement judge(const Program& program, const Outcome& outcome) {
  const Execution reference = run_reference(program);
  if (Objection invalid = find_invalid_step(program, reference)) return *invalid;
  Judgement judgement = judge_valid(program, reference, outcome);
  judgement.draws = std::ranges::any_of(
      reference, [](const StepRecord& record) { return record.next_draw.has_value(); });
  return judgement;
}

}  // namespace conformance
