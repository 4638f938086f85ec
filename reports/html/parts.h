#pragma once

#include <string>
#include <vector>

#include "corpus/finding.h"
#include "corpus/history.h"
#include "program/json/node.h"
#include "reports/severity.h"

/// The parts of the page. Each returns HTML.
namespace conformance::html {

/// The cards of ranked findings, under their severity and their culprit.
std::string finding_list(const std::vector<Finding>& findings);
std::string finding_card(const Finding& finding);
/// The data flow of the finding's functions, with the value that is wrong marked.
std::string graph_drawing(const Finding& finding);
/// Their versions and verdicts, and why cases went unjudged.
std::string backends(const History& history, const std::vector<Finding>& findings);
/// One sentence, which links to those.
std::string judged_share(const History& history);
/// Throughput and findings over time.
std::string charts(const std::vector<Run>& runs);
/// Operator by dtype, for each back end.
std::string matrices(const PassCounts& passes, const std::vector<Finding>& findings);

/// Whether nobody need look at it again.
bool is_settled(const Finding& finding);
/// Empty if it has none.
std::string culprit_name(const Finding& finding);

/// An element that holds data for a script or for a later run, and the tag that opens it. No `<`
/// stands between its tags.
std::string data_element(std::string_view id, const Json& data);
std::string data_tag(std::string_view id);

/// As in "2026-01-31 08:15 UTC".
std::string date(std::int64_t seconds);

}  // namespace conformance::html
