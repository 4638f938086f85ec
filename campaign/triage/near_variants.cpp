#include "campaign/triage/near_variants.h"

#include <limits>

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

}  // namespace

std::vector<NearVariant> near_variants(Tester& tester, const Target& target,
                                       const Finding& finding) {
  const ReductionTest eager{tester.tracer()};
  const std::optional<Trace> trace = tester.trace(finding.program);
  std::vector<NearVariant> variants;
  // Each variant that hangs too would cost the whole time limit.
  if (!trace || finding.judgement.verdict == Verdict::Timeout) return variants;
  for (const auto& [change, edit] : changes) {
    Program program = finding.program;
    Sites all(0, std::numeric_limits<std::size_t>::max());
    edit(program, *trace, all);
    if (all.seen() == 0 || !repair(program, eager)) continue;
    note_variant(variants, change, tester.test(program, target).judgement.verdict);
  }
  for (const auto& [peer, description] : peers_of(tester, target)) {
    note_variant(variants, description, tester.test(finding.program, peer).judgement.verdict);
  }
  return variants;
}

std::vector<Peer> peers_of(Tester& tester, const Target& target) {
  std::vector<Peer> peers;
  for (const auto& [name, description] : tester.declaration(target).reports.peers) {
    // It keeps the target's installation, so that only the back end differs.
    peers.push_back({{target.backend, target.options}, description});
    peers.back().target.backend.name = name;
  }
  return peers;
}

void note_variant(std::vector<NearVariant>& variants, const std::string& change, Verdict verdict) {
  if (verdict == Verdict::Pass || is_failure(verdict)) {
    variants.push_back({change, verdict == Verdict::Pass});
  }
}

}  // namespace conformance
