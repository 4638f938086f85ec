#include "campaign/suites/suite_run.h"

#include <algorithm>

#include "campaign/triage/cause.h"
#include "campaign/triage/draft.h"
#include "program/edits.h"

namespace conformance {

SuiteRun::SuiteRun(const std::vector<SuiteCase>& cases, const ExpectedFailures& expected,
                   Tally& tally, Triage* triage, AccuracySuite* accuracy)
    : cases_(cases), expected_(expected), tally_(tally), triage_(triage), accuracy_(accuracy) {}

void SuiteRun::run(Tester& tester) {
  if (triage_) triage_->join(tester, Scope::OwnFailures);
  for (std::size_t next = 0; (next = claimed_++) < cases_.size();) run_case(tester, cases_[next]);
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

void SuiteRun::run_case(Tester& tester, const SuiteCase& test) {
  Program program = test.program;
  const std::optional<Trace> trace = trace_and_fit(program, tester.tracer());

  std::vector<TestResult> tested = accuracy_ ? accuracy_->test(tester, test) : tester.test(program);
  for (std::size_t which = 0; which < tested.size(); ++which) {
    const Target& target = tester.setup().targets[which];
    Program own = program;
    tester.spot_check(own, target, tested[which], &test - cases_.data());
    const SuiteResult result{&test, target.backend.name, tested[which].judgement,
                             expected_.contains(target.backend.name, test.name),
                             tested[which].time.count()};
    tally_.add(target.backend.name, tested[which], test.name);
    if (trace) tally_.add_passes(target.backend.name, uses_of(program, *trace), tested[which]);
    if (is_failure(result.judgement.verdict) && !result.expected_to_fail && !accuracy_) {
      if (triage_) {
        triage_->submit(tester, target, own, result.judgement, test.name);
      } else {
        group(tester, target, own, result);
      }
    }
    const std::scoped_lock lock(mutex_);
    results_.push_back(result);
  }
  tally_.add_case();
}

void SuiteRun::group(Tester& tester, const Target& target, const Program& program,
                     const SuiteResult& result) {
  Finding finding = unreduced_finding(tester, target, program, result.judgement, result.test->name);
  std::unique_lock lock(mutex_);
  if (!groups_.contains(finding.id)) {
    lock.unlock();
    if (!same_failure(result.judgement, tester.test_after({}, program, target).judgement)) {
      if (was_killed_from_outside(result.judgement)) return;
      finding.status = Status::Flaky;
      finding.evidence = "It failed in the suite, but not alone in a fresh process.";
    }
    lock.lock();
  }
  const auto [group, is_new] = groups_.try_emplace(finding.id, finding);
  if (!is_new) ++group->second.hits;
}

}  // namespace conformance
