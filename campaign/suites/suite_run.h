#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "campaign/suites/accuracy_suite.h"
#include "campaign/suites/expected_failures.h"
#include "campaign/tally.h"
#include "campaign/triage/triage.h"
#include "corpus/suite.h"
#include "reports/suite_results.h"

namespace conformance {

/// Runs fixed cases on every target. Jobs share one.
class SuiteRun {
 public:
  /// Unexpected failures go to `triage`; without one they are only grouped and confirmed. With
  /// `accuracy` that judges the cases, and as eager may fail them too, they make no findings.
  SuiteRun(const std::vector<SuiteCase>& cases, const ExpectedFailures& expected, Tally& tally,
           Triage* triage, AccuracySuite* accuracy);

  /// One job's part of the run.
  void run(Tester& tester);

  /// Whether every case was run.
  bool is_complete() const { return finished_ == cases_.size(); }
  /// By back end.
  const std::map<std::string, Environment>& environments() const { return environments_; }
  /// In the suite's order.
  std::vector<SuiteResult> results() const;
  std::vector<Finding> unreduced_findings() const;

 private:
  void run_program(Tester& tester, const SuiteCase& test);
  void run_script(Tester& tester, const SuiteCase& test);
  /// Returns whether it is a failure that was not expected.
  bool record(const SuiteCase& test, const Target& target, const TestResult& tested);
  void report(Tester& tester, const Target& target, const Program& program,
              const Judgement& failure, const std::string& name);
  bool has_group(const std::string& id);
  void add_to_group(const Finding& finding, const std::string& name);

  const std::vector<SuiteCase>& cases_;
  const ExpectedFailures& expected_;
  Tally& tally_;
  Triage* triage_;
  AccuracySuite* accuracy_;
  std::atomic<std::size_t> claimed_ = 0;
  std::atomic<std::size_t> finished_ = 0;
  std::mutex mutex_;
  std::map<std::string, Environment> environments_;
  std::vector<SuiteResult> results_;
  /// By id.
  std::map<std::string, Finding> groups_;
  Fates fates_;
};

}  // namespace conformance
