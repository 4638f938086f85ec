#include "campaign/triage/shrink.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "campaign/reducing/workbench.h"
#include "campaign/triage/blame.h"
#include "campaign/triage/bystanders.h"
#include "campaign/triage/cause.h"
#include "campaign/triage/format_1.h"
#include "reducers/edit.h"

namespace conformance {
namespace {

/// How many times its bound the worst element is off.
double excess_of(const Judgement& judgement) {
  const WrongElement& worst = judgement.discrepancy->elements.front();
  return std::abs(worst.compiled.to_complex() - worst.precise.to_complex()) / worst.tolerance;
}

/// Plainer data or a smaller shape can leave a loss of digits so faint that no maintainer would
/// take it for a bug.
bool fades(const Finding& draft, const Program& program, const Judgement& judgement) {
  constexpr double plain_to_see = 100;
  return is_slight(draft.judgement) && is_slight(judgement) &&
         excess_of(judgement) < std::min(excess_of(draft.judgement) / 2, plain_to_see) &&
         program != draft.program && traits_of(program) == traits_of(draft.program);
}

/// Keeps the draft's judgement in step.
bool keeps_failure(Finding& draft, const Program& program, Judgement judgement,
                   const Stumble& stumble) {
  const bool same = same_failure(draft.judgement, judgement) && !fades(draft, program, judgement) &&
                    (draft.unreduced || is_slight(draft.judgement) == is_slight(judgement));
  if (same) {
    draft.judgement = std::move(judgement);
  } else if (stumble && error_signature(judgement)) {
    stumble(program, std::move(judgement));
  }
  return same;
}

void search(Tester& tester, const Target& target, Finding& draft, const Shrinking& how) {
  ReductionTest test = test_of(tester, target, draft, how.stumble, how.operators);
  if (how.workbench) {
    const auto judge = [target](Tester& job, const Program& program) {
      return job.test(program, target).judgement;
    };
    how.workbench->equip(test, draft, target.extent.layer, judge,
                         [&](const Program& program, const Judgement& judgement) {
                           return keeps_failure(draft, program, judgement, how.stumble);
                         });
  }
  reduce(draft.program, how.depth, test);
}

/// Returns whether that gave a program that fails on the whole target too.
bool shrink_on_layer(Tester& tester, const Target& target, const Target& layer, Finding& draft,
                     Shrinking how) {
  Finding trial = draft;
  how.stumble = {};
  search(tester, layer, trial, how);
  if (!test_of(tester, target, draft).still_fails(trial.program)) return false;
  draft.program = std::move(trial.program);
  draft.origins = std::move(trial.origins);
  return true;
}

/// Wide dtypes or odd data that a failure does not need would pass for a part of its cause, and
/// would mislead the search for bystanders. One attempt for each tells.
void make_ordinary(Tester& tester, const Target& target, Finding& draft) {
  const ReductionTest test = test_of(tester, target, draft);
  for (Edit* edit : {use_usual_widths, use_counting_data}) {
    const std::optional<Trace> trace = tester.trace(draft.program);
    if (!trace) return;
    Program program = draft.program;
    Sites all(0, std::numeric_limits<std::size_t>::max());
    edit(program, *trace, all);
    if (program != draft.program && repair(program, test) && test.still_fails(program)) {
      draft.program = std::move(program);
    }
  }
}

}  // namespace

ReductionTest test_of(Tester& tester, const Target& target, Finding& draft, const Stumble& stumble,
                      Operators operators) {
  const auto still_fails = [&, stumble](const Program& program) {
    return keeps_failure(draft, program, tester.test(program, target).judgement, stumble);
  };
  return {tester.tracer(), still_fails,
          operators == Operators::Swap && !error_signature(draft.judgement)};
}

bool recurs(Tester& tester, const Target& target, Finding& draft) {
  const ReductionTest test = test_of(tester, target, draft);
  for (int tries = 0; tries < 2; ++tries) {
    if (test.still_fails(draft.program)) return true;
  }
  return false;
}

namespace {

void shrink_and_blame(Tester& tester, const Target& target, Finding& draft, Shrinking how) {
  // With another operator it may fail through another part than the one that has been blamed.
  if (!draft.unreduced && has_narrow_culprit(draft)) how.operators = Operators::Keep;
  // Every attempt that still hangs costs its whole limit. The reproducer waits the full time.
  Target hasty = target;
  if (draft.judgement.verdict == Verdict::Timeout) hasty.time_share = 0.25;
  Target layer = first_failing_layer(tester, hasty, draft);
  const Program before = draft.program;
  if (layer.extent.layer.empty() || !shrink_on_layer(tester, hasty, layer, draft, how)) {
    search(tester, hasty, draft, how);
    if (draft.program != before) layer = first_failing_layer(tester, hasty, draft);
  }
  // A finding is known by what its structure needs, so that stays when its detail is reduced. It
  // has neither needs nor a culprit if the search for them was cut short.
  if (std::exchange(draft.unreduced, false) || (draft.needs.empty() && !draft.culprit)) {
    draft.other_ids.insert(id_of(cause_in_format_1(draft)));
    make_ordinary(tester, hasty, draft);
    blame(tester, layer, draft);
    draft.needs = needs_of(draft);
  } else if (traits_of(draft.program) != traits_of(before)) {
    find_bystanders(tester, layer, draft);
  }
  draft.other_ids.insert(id_of(cause_in_format_1(draft)));
}

/// Whether the draft fails as users would meet it. If so, it gets the judgement of that.
bool holds_on_stock_toolchain(Tester& tester, const Target& target, Finding& draft) {
  const bool is_of_lower_layer =
      !draft.ablation.empty() && draft.ablation.size() < tester.declaration(target).layers.size();
  if (is_of_lower_layer || !tester.link(target).has_fast_toolchain()) return true;
  return test_of(tester, target.with(StockToolchain::Always), draft).still_fails(draft.program);
}

}  // namespace

void shrink(Tester& tester, const Target& target, Finding& draft, const Shrinking& how) {
  Finding before = draft;
  shrink_and_blame(tester, target.with(StockToolchain::Never), draft, how);
  if (holds_on_stock_toolchain(tester, target, draft)) return;
  // The reduction has slipped to a failure that only the fast toolchain has.
  draft = std::move(before);
  shrink_and_blame(tester, target, draft, how);
}

}  // namespace conformance
