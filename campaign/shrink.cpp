#include "campaign/shrink.h"

#include <algorithm>

#include "campaign/blame.h"
#include "campaign/cause.h"
#include "reducers/edit.h"
#include "reports/title.h"

namespace conformance {
namespace {

/// Keeps the draft's judgement in step with the program that the reducer accepts.
ReductionTest test_of(Tester& tester, const Target& target, Finding& draft,
                      const Stumble& stumble = {}) {
  const auto still_fails = [&, stumble](const Program& program) {
    Judgement judgement = tester.test(program, target).judgement;
    const bool same = same_failure(draft.judgement, judgement);
    if (same) {
      draft.judgement = std::move(judgement);
    } else if (stumble && error_signature(judgement)) {
      stumble(program, std::move(judgement));
    }
    return same;
  };
  return {[&](const Program& program) { return tester.trace(program); }, still_fails,
          !error_signature(draft.judgement)};
}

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

bool uses_operator(const Program& program, const std::string& op) {
  return std::ranges::any_of(program.functions, [&](const Function& function) {
    return std::ranges::count(statements_in(function.body), op, &Statement::op) > 0;
  });
}

bool passes_without(Tester& tester, const Target& target, Program program,
                    const std::set<std::string>& idioms) {
  if (!std::ranges::includes(idioms_of(program), idioms)) return false;
  for (Function& function : program.functions) {
    for (Statement* statement : statements_in(function.body)) {
      if (idioms.contains(idiom_of(*statement))) statement->idiom = Idiom::Plain;
    }
  }
  return tester.test(program, target).judgement.verdict == Verdict::Pass;
}

}  // namespace

Finding draft_finding(Tester& tester, const Target& target, const Program& program,
                      Judgement judgement, std::string source) {
  return {.backend = target.backend.name,
          .options = target.options,
          .environment = tester.environment(target),
          .program = program,
          .judgement = std::move(judgement),
          .original = program,
          .source = std::move(source)};
}

void describe_finding(Tester& tester, Finding& finding) {
  const Trace trace = tester.trace(finding.program).value_or(Trace{});
  finding.title = finding_title(finding.program, finding.judgement, trace);
  finding.uses = uses_of(finding.program, trace);
}

Finding unreduced_finding(Tester& tester, const Target& target, const Program& program,
                          Judgement judgement, std::string source) {
  Finding finding = draft_finding(tester, target, program, std::move(judgement), std::move(source));
  finding.id = digest_of(cause_of(finding)).substr(0, id_length);
  describe_finding(tester, finding);
  finding.known = tester.setup().known.label(finding);
  return finding;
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
  if (shrink_on_cheaper_layer(tester, hasty, draft, depth)) return;
  draft.first_failing_layer.reset();
  draft.culprit.reset();
  reduce(draft.program, depth, test_of(tester, hasty, draft, stumble));
  blame(tester, hasty, draft);
}

const Finding* explain(Tester& tester, const Target& target, Finding& draft,
                       const std::vector<Finding>& earlier) {
  const ReductionTest test = test_of(tester, target, draft);
  for (const Finding& finding : earlier) {
    if (!same_failure(draft.judgement, finding.judgement)) continue;
    const std::set<std::string> idioms = idioms_of(finding.program);
    if (!idioms.empty() && passes_without(tester, target, draft.program, idioms)) return &finding;
    if (const auto lost = lost_error_of(draft.judgement); lost && idioms.empty()) {
      if (lost == lost_error_of(finding.judgement)) return &finding;
      continue;
    }
    if (!std::ranges::includes(traits_of(draft.program), traits_of(finding.program))) continue;
    const std::optional<Trace> trace = tester.trace(draft.program);
    if (!trace) return nullptr;
    Program rest = draft.program;
    cut(rest, *trace,
        [&](const Statement& statement) { return uses_operator(finding.program, statement.op); });
    if (operator_count(rest) == 0) return &finding;
    if (!repair(rest, test)) continue;
    Judgement judgement = tester.test(rest, target).judgement;
    if (judgement.verdict == Verdict::Pass) return &finding;
    if (same_failure(draft.judgement, judgement)) {
      draft.program = std::move(rest);
      draft.judgement = std::move(judgement);
    }
  }
  return nullptr;
}

}  // namespace conformance
