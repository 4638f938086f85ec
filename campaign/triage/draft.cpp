#include "campaign/triage/draft.h"

#include "campaign/triage/cause.h"
#include "reports/title.h"

namespace conformance {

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

}  // namespace conformance
