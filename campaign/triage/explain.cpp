#include "campaign/triage/explain.h"

#include "campaign/triage/cause.h"
#include "campaign/triage/draft.h"
#include "reducers/edit.h"
#include "reducers/reduce.h"

namespace conformance {
namespace {

/// The program without what a reduced finding's failure needs most: its idioms, or else its bits if
/// they cause it, or else its operators. Nothing if that changes nothing or cannot be done.
std::optional<Program> without_cause(Tester& tester, const Program& program,
                                     const Finding& finding) {
  Program rest = program;
  if (const ProgramTraits idioms = idioms_of(finding.program); !idioms.empty()) {
    for (Function& function : rest.functions) {
      for (Statement* statement : statements_in(function.body)) {
        if (idioms.contains(idiom_of(*statement))) statement->idiom = Idiom::Plain;
      }
    }
  } else if (is_caused_by_bits(finding)) {
    resolve_bits(rest, bits_of(finding.program));
  } else if (const std::optional<Trace> trace = tester.trace(program)) {
    const std::set<std::string> operators = needed_operators(finding);
    cut(rest, *trace, [&](const Statement& statement) { return operators.contains(statement.op); });
  }
  if (rest == program) return std::nullopt;
  return rest;
}

/// Whether the failure is one that the finding's bug can lead to.
bool can_lead_to(const Finding& finding, const Judgement& failure) {
  if (is_caused_by_bits(finding)) return !ends_worker(failure);
  return same_failure(failure, finding.judgement) &&
         lost_error_of(failure) == lost_error_of(finding.judgement);
}

/// One operator can have bugs in several parts of the compiler.
bool may_share_culprit(Tester& tester, Target target, const Program& program,
                       const Finding& finding) {
  if (!has_narrow_culprit(finding)) return true;
  const std::vector<std::string>& layers = tester.declaration(target).layers;
  const std::string layer = finding.first_failing_layer.value_or("");
  target.extent = {layers.empty() || layer == layers.back() ? "" : layer, {finding.culprit->name}};
  return tester.test(program, target).judgement.verdict == Verdict::Pass;
}

/// The first of the findings whose earlier cases make the draft fail, if it passes by itself.
const Finding* explain_by_earlier_cases(Tester& tester, const Target& target, const Finding& draft,
                                        const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    if (finding.earlier.empty() || !same_failure(draft.judgement, finding.judgement)) continue;
    if (tester.test_after({}, draft.program, target).judgement.verdict != Verdict::Pass) break;
    for (const Program& other : finding.earlier) tester.execute(other, target);
    const Judgement again = tester.test(draft.program, target).judgement;
    tester.restart(target);
    if (same_failure(draft.judgement, again)) return &finding;
  }
  return nullptr;
}

}  // namespace

const Finding* explain(Tester& tester, const Target& target, Finding& draft,
                       const std::vector<Finding>& findings) {
  if (const Finding* finding = explain_by_earlier_cases(tester, target, draft, findings))
    return finding;
  for (const Finding& finding : findings) {
    if (!finding.earlier.empty() || !can_lead_to(finding, draft.judgement)) continue;
    // An error's own words identify it, whether it is raised or lost.
    if (lost_error_of(finding.judgement) && !is_caused_by_bits(finding)) return &finding;
    if (!meets_needs(draft.program, needs_of(finding))) continue;
    std::optional<Program> rest = without_cause(tester, draft.program, finding);
    if (!rest) continue;
    const bool nothing_is_left = operator_count(*rest) == 0 && operator_count(draft.program) > 0;
    if (!nothing_is_left && !repair(*rest, {tester.tracer()})) continue;
    Judgement judgement = nothing_is_left ? Judgement{} : tester.test(*rest, target).judgement;
    if (judgement.verdict == Verdict::Pass &&
        may_share_culprit(tester, target, draft.program, finding)) {
      return &finding;
    }
    if (same_failure(draft.judgement, judgement)) {
      draft.program = *std::move(rest);
      draft.judgement = std::move(judgement);
    }
  }
  return nullptr;
}

std::optional<Finding> remaining_failure(Tester& tester, const Target& target,
                                         const Program& program, const Finding& reduced) {
  std::optional<Program> rest = without_cause(tester, program, reduced);
  if (!rest || operator_count(*rest) == 0 || !repair(*rest, {tester.tracer()})) return std::nullopt;
  Judgement judgement = tester.test(*rest, target).judgement;
  if (!is_failure(judgement.verdict)) return std::nullopt;
  return draft_finding(tester, target, *rest, std::move(judgement), reduced.source);
}

}  // namespace conformance
