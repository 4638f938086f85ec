#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "corpus/suite.h"
#include "program/judgement.h"

namespace conformance {

/// One case of a suite, judged on one back end.
struct SuiteResult {
  const SuiteCase* test = nullptr;
  std::string backend;
  Judgement judgement;
  bool expected_to_fail = false;
  double seconds = 0;
  /// The back end left some of it to eager kernels.
  bool falls_back = false;
  /// The id of the finding that it is a hit of, if it has one.
  std::string finding;
  /// In the run that this one is compared with.
  std::optional<Verdict> earlier;
};

inline bool passed(const SuiteResult& result) { return result.judgement.verdict == Verdict::Pass; }

/// For each back end, a plain-text table of operator by dtype that shows how many cases passed.
std::string pass_matrix(const std::vector<SuiteResult>& results);

/// A JUnit report with one test suite for each back end. An expected failure counts as skipped.
std::string junit_xml(std::string_view suite, const std::vector<SuiteResult>& results);

}  // namespace conformance
