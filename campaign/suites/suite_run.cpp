#include "campaign/suites/suite_run.h"

#include <algorithm>

#include "campaign/suites/script_case.h"
#include "campaign/triage/cause.h"
#include "campaign/triage/draft.h"
#include "campaign/workers/outside_causes.h"
#include "program/edits.h"

namespace conformance {
namespace {

bool has_backward(const Program& program) {
  return std::ranges::any_of(program.steps, [](const Step& step) { return step.as<Backward>(); });
}

Program forward_of(Program program) {
  std::erase_if(program.steps, [](const Step& step) { return step.as<Backward>(); });
  for (Tensor& tensor : program.tensors) tensor.requires_grad = false;
  remove_unused(program);
  return program;
}

}  // namespace

SuiteRun::SuiteRun(const std::vector<SuiteCase>& cases, const ExpectedFailures& expected,
                   Tally& tally, Triage* triage, AccuracySuite* accuracy)
    : cases_(cases), expected_(expected), tally_(tally), triage_(triage), accuracy_(accuracy) {}

void SuiteRun::run(Tester& tester) {
  if (triage_) triage_->join(tester, Scope::OwnFailures);
  for (const Target& target : tester.setup().targets) {
    const std::scoped_lock lock(mutex_);
    environments_[target.backend.name] = tester.environment(target);
  }
  for (std::size_t next = 0; (next = claimed_++) < cases_.size();) {
    const SuiteCase& test = cases_[next];
    test.script.empty() ? run_program(tester, test) : run_script(tester, test);
    tally_.add_case();
    ++finished_;
  }
  if (triage_) triage_->finish(tester);
}

std::vector<SuiteResult> SuiteRun::results() const {
  std::vector<SuiteResult> results = results_;
  std::ranges::stable_sort(results, {}, &SuiteResult::test);
  const Fates fates = triage_ ? triage_->fates() : fates_;
  for (SuiteResult& result : results) {
    const auto found = fates.find({result.backend, result.test->name});
    if (found != fates.end()) result.finding = found->second;
  }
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
  const std::vector<TestResult> measured =
      accuracy_ ? accuracy_->test(tester, test) : std::vector<TestResult>{};
  for (std::size_t which = 0; which < tester.setup().targets.size(); ++which) {
    const Target& target = tester.setup().targets[which];
    const bool spares_backward = test.without_gradients != WithoutGradients::Unsupported &&
                                 has_backward(program) &&
                                 tester.declaration(target).unpromised.contains(Promise::Gradients);
    if (spares_backward && test.without_gradients == WithoutGradients::Skip) continue;
    Program own = spares_backward ? forward_of(program) : program;
    TestResult tested = accuracy_ ? measured[which] : tester.test(own, target);
    tester.spot_check(own, target, tested, &test - cases_.data());
    if (spares_backward && tested.judgement.verdict == Verdict::Pass) {
      tested.judgement.detail = "forward only, as the back end does not promise gradients";
    }
    if (trace) tally_.add_passes(target.backend.name, uses_of(program, *trace), tested);
    if (record(test, target, tested) && !accuracy_) {
      report(tester, target, own, tested.judgement, test.name);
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
      const std::string cause = cause_of(finding);
      finding.source = test.name;
      triage_->adopt(target, cause, finding);
    } else {
      add_to_group(*result.script_finding, test.name);
    }
  }
}

bool SuiteRun::record(const SuiteCase& test, const Target& target, const TestResult& tested) {
  const std::string& backend = target.backend.name;
  const bool is_expected = expected_.excuses(backend, test.name, tested.judgement.verdict);
  tally_.add(backend, tested, test.name);
  const std::scoped_lock lock(mutex_);
  results_.push_back(
      {&test, backend, tested.judgement, is_expected, tested.time.count(), tested.fallbacks > 0});
  return is_failure(tested.judgement.verdict) && !is_expected;
}

void SuiteRun::report(Tester& tester, const Target& target, const Program& program,
                      const Judgement& failure, const std::string& name) {
  if (triage_) return triage_->submit(tester, target, program, failure, name);
  Finding finding = unreduced_finding(tester, target, program, failure, name);
  if (!has_group(finding.id) &&
      !same_failure(failure, tester.test_after({}, program, target).judgement)) {
    if (may_come_from_outside(failure)) return;
    finding.status = Status::Flaky;
    finding.evidence = "It failed in the suite, but not alone in a fresh process.";
  }
  add_to_group(finding, name);
}

bool SuiteRun::has_group(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  return groups_.contains(id);
}

void SuiteRun::add_to_group(const Finding& finding, const std::string& name) {
  const std::scoped_lock lock(mutex_);
  fates_[{finding.backend, name}] = finding.id;
  const auto [group, is_new] = groups_.try_emplace(finding.id, finding);
  if (!is_new) ++group->second.hits;
}

}  // namespace conformance
