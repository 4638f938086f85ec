#pragma once

#include <map>
#include <string>
#include <vector>

#include "corpus/finding.h"
#include "reports/suite_scores.h"

namespace conformance::html {

/// All that one run of a suite has to show.
struct SuiteTable {
  std::string suite;
  const std::vector<SuiteResult>& results;
  /// By back end.
  std::map<std::string, Environment> environments;
  /// Those that the results name.
  std::vector<Finding> findings;
  /// The address of the page that has their reports, if they were written.
  std::string reports;
  const SuiteRecord& earlier;
  bool is_complete = true;
};

/// One offline page: a score for each back end, what has changed, and operator by dtype by back
/// end.
std::string suite_page(const SuiteTable& table);

}  // namespace conformance::html
