#include "campaign/triage/explain.h"

#include <algorithm>

#include "campaign/triage/cause.h"
#include "campaign/triage/shrink.h"
#include "reducers/edit.h"

namespace conformance {
namespace {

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

bool passes_without(Tester& tester, const Target& target, Program program,
                    const std::set<Bit>& bits) {
  if (!std::ranges::includes(bits_of(program), bits)) return false;
  resolve_bits(program, bits);
  const std::optional<Trace> trace = tester.trace(program);
  return trace && tester.test(program, target).judgement.verdict == Verdict::Pass;
}

}  // namespace

const Finding* explain(Tester& tester, const Target& target, Finding& draft,
                       const std::vector<Finding>& earlier) {
  const ReductionTest test = test_of(tester, target, draft);
  for (const Finding& finding : earlier) {
    const std::set<Bit> bits = telling_bits_of(finding.program);
    if (!bits.empty() && passes_without(tester, target, draft.program, bits)) return &finding;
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
