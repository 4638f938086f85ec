#pragma once

#include <string>
#include <vector>

#include "corpus/finding.h"
#include "corpus/history.h"

/// The parts of the page. Each returns HTML.
namespace conformance::html {

std::string finding_card(const Finding& finding);
/// The data flow of the finding's functions, with the value that is wrong marked.
std::string graph_drawing(const Finding& finding);
/// Throughput and findings over time.
std::string charts(const std::vector<Run>& runs);
/// Operator by dtype, for each back end.
std::string matrices(const PassCounts& passes, const std::vector<Finding>& findings);

/// As in "2026-01-31 08:15 UTC".
std::string date(std::int64_t seconds);

}  // namespace conformance::html
