#pragma once

#include <string>
#include <string_view>

#include "corpus/finding.h"

/// The prose and the tables of a report. Each is empty or ends in a blank line.
namespace conformance::markdown {

/// What fails, where in the compiler, and how far beyond default tolerances.
std::string summary(const Finding& finding);
std::string expectation(const Judgement& judgement);
/// The labels for PyTorch's tracker.
std::string labels(const Finding& finding);
/// The layers and the near variants that were tried.
std::string ablation(const Finding& finding);
/// The traceback, or the wrong elements.
std::string result(const Judgement& judgement);
std::string versions(const Finding& finding);
/// The worker's full account of those, folded.
std::string installation(const Finding& finding, std::string_view caption);
/// A few words: one of the versions, or what follows `NAME:` on a line of that account.
std::string fact(const Finding& finding, const std::string& name);

}  // namespace conformance::markdown
