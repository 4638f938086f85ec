#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "corpus/finding.h"
#include "corpus/history.h"

namespace conformance::html {

/// A campaign as one file that needs no network. `accuracy` has an SVG for each back end, and
/// `suites` the relative paths of suites' pages.
std::string page(std::vector<Finding> findings, const History& history,
                 const std::map<std::string, std::string>& accuracy,
                 const std::set<std::string>& suites = {});

}  // namespace conformance::html
