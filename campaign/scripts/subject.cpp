#include "campaign/scripts/subject.h"

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>

#include "campaign/triage/cause.h"
#include "campaign/triage/draft.h"
#include "program/error.h"
#include "program/files.h"
#include "program/json/case.h"
#include "reports/script/users_script.h"

namespace conformance {

Subject::Subject(std::filesystem::path file, const Setup& setup) : file_(std::move(file)) {
  if (!boost::iequals(file_.extension().string(), ".py")) {
    capture_.program = load_case(file_);
    return;
  }
  script_ = read_file(file_);
  Scratch scratch;
  capture_ = capture_script(file_, setup, scratch);
}

const Program& Subject::program() const {
  if (!capture_.program) throw UserError("cannot capture " + capture_.refusal);
  return *capture_.program;
}

Subject::Result Subject::test(Tester& tester, const Target& target) const {
  const bool runs_itself =
      is_script() && tester.declaration(target).answers.contains(Request::Scripts);
  TestResult test;
  if (capture_.program || !runs_itself) test = tester.test(program(), target);
  if (is_failure(test.judgement.verdict)) return {test};
  if (capture_.program && tester.objection_to(program(), target)) return {test};
  if (!runs_itself) {
    if (capture_.shortfall && test.judgement.verdict == Verdict::Pass) {
      test.judgement = *capture_.shortfall;
    }
    return {test};
  }
  const ScriptJudgement script =
      judge_script(file_, capture_, target, tester.setup(), tester.scratch());
  test.judgement = script.judgement;
  if (!is_failure(test.judgement.verdict)) return {test};
  if (const std::string& control = tester.declaration(target).control; !control.empty()) {
    const Target alone{find_backend(control), target.options};
    if (judge_script(file_, capture_, alone, tester.setup(), tester.scratch()).judgement.verdict !=
        Verdict::Pass) {
      test.judgement = failed_control(tester.declaration(target));
      return {test};
    }
  }
  return {test, finding_of_script(tester, target, script)};
}

Finding Subject::finding_of_script(Tester& tester, const Target& target,
                                   const ScriptJudgement& failure) const {
  Finding finding = draft_finding(tester, target, capture_.program.value_or(Program{}),
                                  failure.judgement, name());
  finding.script = script_;
  if (!failure.probe.empty()) finding.own_reproducer = script::users_script(finding, failure.probe);
  finding.title = fmt::format("{}: {}", name(), finding.judgement.detail);
  finding.symptom = symptom_of(finding.judgement);
  finding.culprit = raising_frame(finding.judgement);
  finding.id = digest_of(cause_of(finding)).substr(0, id_length);
  finding.known = tester.setup().known.label(finding);
  return finding;
}

}  // namespace conformance
