#pragma once

#include "campaign/tester.h"

namespace conformance {

/// Gives the finding what its back end adds to a report: a reproducer of its own, and versions.
void prepare_report(Tester& tester, const Target& target, Finding& finding);

/// Where a reproducer runs. A fork costs a quarter as much, but inherits more than a user's run
/// does.
enum class Launch { NewProcess, Fork };

/// Writes the finding's `repro.py` and runs it in a fresh process. Returns nothing if it fails as
/// the finding says, and otherwise what it did instead.
std::optional<std::string> refute(Tester& tester, const Target& target, const Finding& finding,
                                  Launch launch = Launch::NewProcess);

}  // namespace conformance
