#pragma once

#include <string>
#include <vector>

#include "program/json/node.h"
#include "reports/suite_results.h"

namespace conformance {

bool is_unexpected(const SuiteResult& result);

/// A line of an expected-failures file for each result that is unexpected, and a comment for each
/// that need no longer be expected.
std::string surprises(const std::vector<SuiteResult>& results);

/// An expected-failures file under which all these results are expected.
std::string expectations(const std::vector<SuiteResult>& results);

/// A line for each back end, and the first few cases that have changed on it.
std::string scores_text(const std::vector<SuiteResult>& results);

/// Adds them, and each back end's score, to a summary's JSON.
void add_results(Json& summary, const std::vector<SuiteResult>& results);

}  // namespace conformance
