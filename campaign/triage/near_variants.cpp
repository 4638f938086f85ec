#include "campaign/triage/near_variants.h"

#include <limits>

#include "program/error.h"
#include "reducers/edit.h"
#include "reducers/reduce.h"

namespace conformance {
namespace {

void drop_backward(Program& program, const Trace& trace, Sites& sites) {
  std::erase_if(program.steps, [](const Step& step) { return step.as<Backward>() != nullptr; });
  drop_requires_grad(program, trace, sites);
}

constexpr std::pair<const char*, Edit*> changes[] = {
    {"a real literal in place of the complex one", use_real_literals},
    {"the forward pass alone", drop_backward},
    {"the other width of floating point", use_other_width},
};

void note(std::vector<NearVariant>& variants, const std::string& change, Verdict verdict) {
  if (verdict == Verdict::Pass || is_failure(verdict)) {
    variants.push_back({change, verdict == Verdict::Pass});
  }
}

}  // namespace

std::vector<NearVariant> near_variants(Tester& tester, const Target& target,
                                       const Finding& finding) {
  std::vector<NearVariant> variants = try_peers(tester, target, finding.program);
  const ReductionTest eager{tester.tracer()};
  const std::optional<Trace> trace = tester.trace(finding.program);
  // Each variant that hangs too would cost the whole time limit.
  if (!trace || finding.judgement.verdict == Verdict::Timeout) return variants;
  for (const auto& [change, edit] : changes) {
    Program program = finding.program;
    Sites all(0, std::numeric_limits<std::size_t>::max());
    edit(program, *trace, all);
    if (all.seen() == 0 || !repair(program, eager)) continue;
    note(variants, change, tester.test(program, target).judgement.verdict);
  }
  return variants;
}

std::vector<NearVariant> try_peers(Tester& tester, const Target& target,
                                   const std::function<Verdict(const Target&)>& verdict_on) {
  std::vector<NearVariant> variants;
  for (const auto& [name, description] : tester.declaration(target).reports.peers) {
    // It keeps the target's installation, so that only the back end differs.
    Target peer{target.backend, target.options};
    peer.backend.name = name;
    try {
      tester.declaration(peer);
    } catch (const EnvironmentError&) {
      // The user did not ask for this back end, and the finding stands without it.
      continue;
    }
    note(variants, description, verdict_on(peer));
  }
  return variants;
}

std::vector<NearVariant> try_peers(Tester& tester, const Target& target, const Program& program) {
  return try_peers(tester, target, [&](const Target& peer) {
    return tester.test(program, peer).judgement.verdict;
  });
}

}  // namespace conformance
