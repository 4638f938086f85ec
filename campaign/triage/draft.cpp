#include "campaign/triage/draft.h"

#include "campaign/triage/cause.h"
#include "campaign/triage/format_1.h"
#include "campaign/triage/recognise.h"
#include "reports/title.h"

namespace conformance {

Finding draft_finding(Tester& tester, const Target& target, const Program& program,
                      Judgement judgement, std::string source) {
  return {.backend = target.backend.name,
          .options = target.options,
          .environment = tester.environment(target),
          .rules = tester.declaration(target).reports,
          .program = program,
          .unreduced = true,
          .judgement = std::move(judgement),
          .original = program,
          .source = std::move(source)};
}

void describe_finding(Tester& tester, Finding& finding) {
  const Trace trace = tester.trace(finding.program).value_or(Trace{});
  if (finding.degree != Degree::Gross) {
    finding.degree = is_slight(finding.judgement) ? Degree::Slight : Degree::Unstated;
  }
  if (const auto frame = raising_frame(finding.judgement)) finding.culprit = frame;
  finding.symptom = symptom_of(finding.judgement, finding.degree);
  finding.title = finding_title(finding, trace);
  finding.other_titles = plainer_titles(finding, trace);
  finding.uses = uses_of(finding.program, trace);
}

Finding unreduced_finding(Tester& tester, const Target& target, const Program& program,
                          Judgement judgement, std::string source) {
  Finding finding = draft_finding(tester, target, program, std::move(judgement), std::move(source));
  finding.id = id_of(with_degree(finding, {cause_of(finding)}).front());
  finding.other_ids = {id_of(cause_of(finding)), id_of(cause_in_format_1(finding))};
  describe_finding(tester, finding);
  finding.known = recognise(tester, target, finding);
  return finding;
}

}  // namespace conformance
