#include "campaign/triage/shrink.h"

#include "campaign/triage/blame.h"
#include "campaign/triage/cause.h"

namespace conformance {
namespace {

/// The target cut short at its cheapest layer that fails as the draft does.
Target first_failing_layer(Tester& tester, const Target& target, Finding& draft) {
  const Declaration& declared = tester.declaration(target);
  draft.ablation.clear();
  draft.first_failing_layer.reset();
  if (declared.layers.size() < 2) return target;
  for (const std::string& name : declared.layers) {
    Target layer = target;
    const bool is_whole = name == declared.layers.back();
    if (!is_whole) layer.extent.layer = name;
    const Judgement judgement =
        is_whole ? draft.judgement : tester.test(draft.program, layer).judgement;
    draft.ablation.push_back({name, judgement.verdict});
    if (!same_failure(draft.judgement, judgement)) continue;
    draft.first_failing_layer = name;
    return layer;
  }
  return target;
}

/// Returns whether that gave a program that fails on the whole target too.
bool shrink_on_layer(Tester& tester, const Target& target, const Target& layer, Finding& draft,
                     Depth depth) {
  Finding trial = draft;
  reduce(trial.program, depth, test_of(tester, layer, trial));
  if (!test_of(tester, target, draft).still_fails(trial.program)) return false;
  draft.program = std::move(trial.program);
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
  Target layer = first_failing_layer(tester, hasty, draft);
  if (layer.extent.layer.empty() || !shrink_on_layer(tester, hasty, layer, draft, depth)) {
    reduce(draft.program, depth, test_of(tester, hasty, draft, stumble));
    layer = first_failing_layer(tester, hasty, draft);
  }
  blame(tester, layer, draft);
  draft.unreduced = false;
}

}  // namespace conformance
