#include "campaign/scripts/subject.h"

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>

#include "campaign/triage/cause.h"
#include "campaign/triage/draft.h"
#include "program/error.h"
#include "program/files.h"
#include "program/json/case.h"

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
  Result result;
  if (capture_.program) result.test = tester.test(*capture_.program, target);
  if (is_script() && target.backend.launch == Launch::Python && capture_.ran_to_end &&
      !is_failure(result.test.judgement.verdict)) {
    const Judgement judgement =
        run_script(file_, capture_.failing_line, target, tester.setup(), tester.scratch());
    if (is_failure(judgement.verdict)) {
      return {{judgement}, finding_of_script(tester, target, judgement)};
    }
  }
  std::ignore = program();
  return result;
}

Finding Subject::finding_of_script(Tester& tester, const Target& target,
                                   Judgement judgement) const {
  Finding finding = draft_finding(tester, target, capture_.program.value_or(Program{}),
                                  std::move(judgement), name());
  finding.script = script_;
  finding.title = fmt::format("{}: {}", name(), finding.judgement.detail);
  finding.id = digest_of(cause_of(finding)).substr(0, id_length);
  finding.known = tester.setup().known.label(finding);
  return finding;
}

}  // namespace conformance
