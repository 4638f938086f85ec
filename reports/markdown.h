#pragma once

#include <string>

#include "corpus/finding.h"

namespace conformance {

/// The text of a finding's `report.md`, ready to paste into the target's issue tracker. Code
/// that would make it too long for GitHub is left to be attached.
std::string markdown_report(const Finding& finding);

}  // namespace conformance
