#include "campaign/suites/suite_run.h"

#include <algorithm>

#include "campaign/suites/script_case.h"
#include "campaign/triage/cause.h"
#include "campaign/triage/draft.h"
#include "program/edits.h"

namespace conformance {

SuiteRun::SuiteRun(const std::vector<SuiteCase>& cases, const ExpectedFailures& expected,
                   Tally& tally, Triage* triage, AccuracySuite* accuracy)
    : cases_(cases), expected_(expected), tally_(tally), triage_(triage), accuracy_(accuracy) {}

void SuiteRun::run(Tester& tester) {
  if (triage_) triage_->join(tester, Scope::OwnFailures);
  for (std::size_t next = 0; (next = claimed_++) < cases_.size();) {
    const SuiteCase& test = cases_[next];
    test.script.empty() ? run_program(tester, test) : run_script(tester, test);
    tally_.add_case();
  }
  if (triage_) triage_->finish(tester);
}

std::vector<SuiteResult> SuiteRun::results() const {
  std::vector<SuiteResult> results = results_;
  std::ranges::stable_sort(results, {}, &SuiteResult::test);
  return results;
}

std::vector<Finding> SuiteRun::unreduced_findings() const {
  std::vector<Finding> findings;
  findings.reserve(groups_.size());
  for (const auto& [id, finding] : groups_) findings.push_back(finding);
  std::ranges::stable_sort(findings, std::greater{}, &Finding::hits);
  return findings;
}

void SuiteRun::run_program(Tester& tester, const SuiteCase& test) {
  Program program = test.program;
  const std::optional<Trace> trace = trace_and_fit(program, tester.tracer());

  std::vector<TestResult> tested = accuracy_ ? accuracy_->test(tester, test) : tester.test(program);
  for (std::size_t which = 0; which < tested.size(); ++which) {
    const Target& target = tester.setup().targets[which];
    Program own = program;
    tester.spot_check(own, target, tested[which], &test - cases_.data());
    if (trace) tally_.add_passes(target.backend.name, uses_of(program, *trace), tested[which]);
    if (record(test, target, tested[which]) && !accuracy_) {
      report(tester, target, own, tested[which].judgement, test.name);
    }
  }
}

void SuiteRun::run_script(Tester& tester, const SuiteCase& test) {
  const ScriptCase script(test, tester);
  for (const Target& target : tester.setup().targets) {
    Subject::Result result = script.test(target);
    if (needs_spot_check(result.test, &test - cases_.data())) {
      result = script.test(target.with(StockToolchain::Always));
      result.test.toolchains = Toolchains::Both;
    }
    if (!record(test, target, result.test)) continue;
    if (!result.script_finding) {
      report(tester, target, script.program(), result.test.judgement, test.name);
    } else if (triage_) {
      // Its program does not fail, so the finding is the script alone.
      Finding& finding = *result.script_finding;
      finding.program = finding.original = {};
      triage_->adopt(target, cause_of(finding), finding);
    } else {
      add_to_group(*result.script_finding);
    }
  }
}

bool SuiteRun::record(const SuiteCase& test, const Target& target, const TestResult& tested) {
  const std::string& backend = target.backend.name;
  const bool is_expected = expected_.contains(backend, test.name);
  tally_.add(backend, tested, test.name);
  const std::scoped_lock lock(mutex_);
  results_.push_back({&test, backend, tested.judgement, is_expected, tested.time.count()});
  return is_failure(tested.judgement.verdict) && !is_expected;
}

void SuiteRun::report(Tester& tester, const Target& target, const Program& program,
                      const Judgement& failure, const std::string& name) {
  if (triage_) return triage_->submit(tester, target, program, failure, name);
  Finding finding = unreduced_finding(tester, target, program, failure, name);
  if (!has_group(finding.id) &&
      !same_failure(failure, tester.test_after({}, program, target).judgement)) {
    if (was_killed_from_outside(failure)) return;
    finding.status = Status::Flaky;
    finding.evidence = "It failed in the suite, but not alone in a fresh process.";
  }
  add_to_group(finding);
}

bool SuiteRun::has_group(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  return groups_.contains(id);
}

void SuiteRun::add_to_group(const Finding& finding) {
  const std::scoped_lock lock(mutex_);
  const auto [group, is_new] = groups_.try_emplace(finding.id, finding);
  if (!is_new) ++group->second.hits;
}

}  // namespace conformance
