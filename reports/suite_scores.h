#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reports/suite_results.h"

namespace conformance {

/// What earlier runs made of a suite: by a back end's public name, then by case.
using SuiteRecord = std::map<std::string, std::map<std::string, Verdict>>;

/// Gives each result the verdict that its case had then.
void compare_with(const SuiteRecord& earlier, std::vector<SuiteResult>& results);

/// A pass is better than no verdict, and that is better than a failure.
enum class Change { Worse, Better, Other };

constexpr auto enum_names(Change /*tag*/) { return std::array{"worse", "better", "other"}; }

std::optional<Change> change_of(const SuiteResult& result);

/// One back end's results in a suite.
struct Score {
  std::string backend;
  std::int64_t cases = 0;
  std::int64_t passes = 0;
  std::int64_t failures = 0;
  std::int64_t unsupported = 0;
  /// Those that had an earlier verdict.
  std::int64_t compared = 0;
  std::int64_t worse = 0;
  std::int64_t better = 0;

  double share() const { return static_cast<double>(passes) / static_cast<double>(cases); }
  /// Rounded down, so that only a back end that passes everything has 100%.
  std::string percentage() const;
  std::int64_t unjudged() const { return cases - passes - failures - unsupported; }
};

/// In the order of first appearance.
std::vector<Score> scores_of(const std::vector<SuiteResult>& results);

}  // namespace conformance
