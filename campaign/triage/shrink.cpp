#include "campaign/triage/shrink.h"

#include "campaign/triage/blame.h"
#include "campaign/triage/cause.h"

namespace conformance {
namespace {

/// Returns whether the cheaper layer fails, and gave a program that fails on the target too.
bool shrink_on_cheaper_layer(Tester& tester, const Target& target, Finding& draft, Depth depth) {
  if (target.layers_down == target.backend.cheaper_layers.size()) return false;
  Target layer = target;
  ++layer.layers_down;
  Finding trial = draft;
  if (!test_of(tester, layer, trial).still_fails(trial.program)) return false;
  shrink(tester, layer, trial, depth, {});
  if (!test_of(tester, target, draft).still_fails(trial.program)) return false;
  draft.program = std::move(trial.program);
  draft.first_failing_layer = trial.first_failing_layer;
  return true;
}

}  // namespace

ReductionTest test_of(Tester& tester, const Target& target, Finding& draft,
                      const Stumble& stumble) {
  const auto still_fails = [&, stumble](const Program& program) {
    Judgement judgement = tester.test(program, target).judgement;
    const bool same = same_failure(draft.judgement, judgement) &&
                      (draft.unreduced || is_slight(draft.judgement) == is_slight(judgement));
    if (same) {
      draft.judgement = std::move(judgement);
    } else if (stumble && error_signature(judgement)) {
      stumble(program, std::move(judgement));
    }
    return same;
  };
  return {tester.tracer(), still_fails, !error_signature(draft.judgement)};
}

bool recurs(Tester& tester, const Target& target, Finding& draft) {
  const ReductionTest test = test_of(tester, target, draft);
  for (int tries = 0; tries < 2; ++tries) {
    if (test.still_fails(draft.program)) return true;
  }
  return false;
}

void shrink(Tester& tester, const Target& target, Finding& draft, Depth depth,
            const Stumble& stumble) {
  // Every attempt that still hangs costs its whole limit. The reproducer waits the full time.
  Target hasty = target;
  if (draft.judgement.verdict == Verdict::Timeout) hasty.time_share = 0.25;
  if (!shrink_on_cheaper_layer(tester, hasty, draft, depth)) {
    draft.first_failing_layer.reset();
    draft.culprit.reset();
    reduce(draft.program, depth, test_of(tester, hasty, draft, stumble));
    blame(tester, hasty, draft);
  }
  draft.unreduced = false;
}

}  // namespace conformance
