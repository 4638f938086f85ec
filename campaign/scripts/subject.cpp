#include "campaign/scripts/subject.h"

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>

#include "campaign/triage/cause.h"
#include "campaign/triage/draft.h"
#include "campaign/triage/near_variants.h"
#include "program/error.h"
#include "program/files.h"
#include "program/json/case.h"
#include "reports/script/users_script.h"

namespace conformance {
namespace {

/// A program is held to more than its script is, such as strides, and can be told for a known bug.
/// Past this many elements in a step, that costs more than all the rest.
constexpr std::int64_t small_script = std::int64_t{1} << 20;

}  // namespace

Subject::Subject(ScriptCommand command, const Setup& setup, Narrator note)
    : command_(std::move(command)), setup_(setup), note_(std::move(note)) {
  if (boost::iequals(command_.path.extension().string(), ".py")) {
    script_ = read_file(command_.path);
    return;
  }
  capture_ = Capture{load_case(command_.path)};
  if (!command_.arguments.empty()) {
    throw UserError(fmt::format("{} is no script, so it cannot take the argument '{}'", name(),
                                command_.arguments.front()));
  }
}

const Capture& Subject::capture() const {
  if (capture_) return *capture_;
  Scratch scratch;
  return capture(scratch);
}

const Capture& Subject::capture(Scratch& scratch) const {
  if (!capture_) {
    capture_ = capture_script(command_, setup_, scratch);
    tell(capture_->notes);
  }
  return *capture_;
}

const Program& Subject::program() const {
  if (!capture().program) throw UserError("cannot capture " + capture().refusal);
  return *capture().program;
}

Subject::Result Subject::test(Tester& tester, const Target& target,
                              const ScriptJudging& judging) const {
  const Declaration& declaration = tester.declaration(target);
  if (!is_script() || !declaration.answers.contains(Request::Scripts)) {
    return {test_program(tester, target)};
  }
  const ScriptJudgement script = judge_script(command_, target, setup_, tester.scratch(), judging);
  tell(script.notes);
  if (judging.narrate) judging.narrate("as a program");
  // A back end may have another way to gradients, which only programs take.
  if (script.unpromised_need == name_of(Promise::Gradients) &&
      !declaration.unpromised.contains(Promise::Gradients) && has_program(tester.scratch())) {
    return {test_program(tester, target)};
  }
  const bool fails = is_failure(script.judgement.verdict);
  if (script.elements <= small_script && has_program(tester.scratch()) &&
      (fails || !capture().departs)) {
    const TestResult test = tester.test(program(), target);
    // A program has no graph breaks, so it may crash on code that the script leaves to eager.
    if (fails ? is_failure(test.judgement.verdict) : test.judgement.verdict == Verdict::Mismatch) {
      return {.test = test, .parting = script.parting};
    }
    if (tester.objection_to(program(), target)) return {test};
  }
  const TestResult own{.judgement = script.judgement,
                       .toolchains = script.toolchains,
                       .note = tester.link(target).worker().note()};
  if (!fails) return {own};
  if (const std::optional<Target> alone = tester.control_of(target)) {
    const ScriptJudgement control = judge_script(command_, *alone, setup_, tester.scratch(),
                                                 {false, judging.deadline, judging.narrate});
    if (control.judgement.verdict == Verdict::Unsupported) return {{control.judgement}};
    if (control.judgement.verdict != Verdict::Pass) {
      return {{failed_control(tester.declaration(target))}};
    }
  }
  return {own, finding_of_script(tester, target, script), script.parting};
}

TestResult Subject::test_program(Tester& tester, const Target& target) const {
  capture(tester.scratch());
  TestResult test = tester.test(program(), target);
  if (const auto& shortfall = capture().shortfall;
      shortfall && test.judgement.verdict == Verdict::Pass) {
    test.judgement = *shortfall;
  }
  return test;
}

bool Subject::has_program(Scratch& scratch) const {
  try {
    return capture(scratch).program.has_value();
  } catch (const UserError&) {
    return false;
  }
}

Finding Subject::finding_of_script(Tester& tester, const Target& target,
                                   const ScriptJudgement& failure) const {
  const Program captured = capture_ ? capture_->program.value_or(Program{}) : Program{};
  Finding finding = draft_finding(tester, target, captured, failure.judgement, name());
  finding.script = script_;
  describe_script(finding, failure);
  finding.id = id_of(cause_of(finding));
  finding.known = setup_.known.label(finding);
  finding.near_variants = try_peers(tester, target, [&](const Target& peer) {
    return judge_script(command_, peer, setup_, tester.scratch(), {}).judgement.verdict;
  });
  return finding;
}

void describe_script(Finding& finding, const ScriptJudgement& failure) {
  finding.judgement = failure.judgement;
  finding.own_reproducer.reset();
  if (!failure.probe.empty()) finding.own_reproducer = script::users_script(finding, failure.probe);
  finding.title = fmt::format("{}: {}", finding.source, finding.judgement.detail);
  finding.symptom = symptom_of(finding.judgement);
  finding.culprit = raising_frame(finding.judgement);
}

void Subject::tell(const std::vector<std::string>& notes) const {
  for (const std::string& note : notes) {
    if (told_.insert(note).second) note_(note);
  }
}

}  // namespace conformance
