#pragma once

#include <mutex>
#include <string_view>
#include <vector>

#include "campaign/tester.h"
#include "corpus/suite.h"
#include "reports/accuracy.h"

namespace conformance {

/// Each complex elementary function over the whole plane. Eager is no truth at cuts and extremes,
/// so this suite is judged against GNU MPC, and eager is measured beside the back ends.
class AccuracySuite {
 public:
  static constexpr std::string_view name = "accuracy";
  static std::vector<SuiteCase> cases();

  /// One result for each of the setup's targets. Jobs may call it at once.
  std::vector<TestResult> test(Tester& tester, const SuiteCase& test);

  /// By function, then dtype.
  std::vector<ErrorMap> maps() const;

 private:
  std::mutex mutex_;
  std::vector<ErrorMap> maps_;
};

}  // namespace conformance
