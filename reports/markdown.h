#pragma once

#include <string>

#include "corpus/finding.h"

namespace conformance {

/// The text of a finding's `report.md`, ready to paste into the target's issue tracker.
std::string markdown_report(const Finding& finding);

}  // namespace conformance
