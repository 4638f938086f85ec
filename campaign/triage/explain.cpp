#include "campaign/triage/explain.h"

#include <algorithm>

#include "campaign/triage/cause.h"
#include "campaign/triage/draft.h"
#include "campaign/triage/shrink.h"
#include "reducers/edit.h"

namespace conformance {
namespace {

bool uses_operator(const Program& program, const std::string& op) {
  return std::ranges::any_of(program.functions, [&](const Function& function) {
    return std::ranges::count(statements_in(function.body), op, &Statement::op) > 0;
  });
}

/// These return nothing unless the program has all that is to be taken out.
std::optional<Program> without(Program program, const std::set<std::string>& idioms) {
  if (idioms.empty() || !std::ranges::includes(idioms_of(program), idioms)) return std::nullopt;
  for (Function& function : program.functions) {
    for (Statement* statement : statements_in(function.body)) {
      if (idioms.contains(idiom_of(*statement))) statement->idiom = Idiom::Plain;
    }
  }
  return program;
}

std::optional<Program> without(Program program, const std::set<Bit>& bits) {
  if (bits.empty() || !std::ranges::includes(bits_of(program), bits)) return std::nullopt;
  resolve_bits(program, bits);
  return program;
}

std::optional<Program> without_operators(Tester& tester, Program program, const Program& other) {
  const std::optional<Trace> trace = tester.trace(program);
  if (!trace) return std::nullopt;
  cut(program, *trace,
      [&](const Statement& statement) { return uses_operator(other, statement.op); });
  return program;
}

bool passes(Tester& tester, const Target& target, const std::optional<Program>& program) {
  return program && tester.test(*program, target).judgement.verdict == Verdict::Pass;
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
  const ReductionTest test = test_of(tester, target, draft);
  for (const Finding& finding : findings) {
    if (!finding.earlier.empty()) continue;
    if (!ends_worker(draft.judgement) && !ends_worker(finding.judgement) &&
        passes(tester, target, without(draft.program, telling_bits_of(finding.program)))) {
      return &finding;
    }
    if (!same_failure(draft.judgement, finding.judgement)) continue;
    const std::set<std::string> idioms = idioms_of(finding.program);
    if (passes(tester, target, without(draft.program, idioms))) return &finding;
    if (const auto lost = lost_error_of(draft.judgement); lost && idioms.empty()) {
      if (lost == lost_error_of(finding.judgement)) return &finding;
      continue;
    }
    if (!std::ranges::includes(traits_of(draft.program), traits_of(finding.program))) continue;
    std::optional<Program> rest = without_operators(tester, draft.program, finding.program);
    if (!rest) return nullptr;
    if (operator_count(*rest) == 0) return &finding;
    if (!repair(*rest, test)) continue;
    Judgement judgement = tester.test(*rest, target).judgement;
    if (judgement.verdict == Verdict::Pass) return &finding;
    if (same_failure(draft.judgement, judgement)) {
      draft.program = *std::move(rest);
      draft.judgement = std::move(judgement);
    }
  }
  return nullptr;
}

std::optional<Finding> remaining_failure(Tester& tester, const Target& target,
                                         const Program& program, const Finding& reduced) {
  std::optional<Program> rest = without(program, telling_bits_of(reduced.program));
  if (!rest) rest = without(program, idioms_of(reduced.program));
  if (!rest) {
    rest = without_operators(tester, program, reduced.program);
    const std::size_t left = rest ? operator_count(*rest) : 0;
    if (left == 0 || left >= operator_count(program)) return std::nullopt;
  }
  if (!repair(*rest, {tester.tracer()})) return std::nullopt;
  Judgement judgement = tester.test(*rest, target).judgement;
  if (!is_failure(judgement.verdict)) return std::nullopt;
  return draft_finding(tester, target, *rest, std::move(judgement), reduced.source);
}

}  // namespace conformance
