#pragma once

#include <optional>

#include "campaign/triage/filing.h"

namespace conformance {

/// If a new draft is a known bug as it stands, gives it that bug's layer and culprit, and returns
/// the causes to file it under.
std::optional<Causes> dismiss_as_known(Tester& tester, const Target& target, const Filing& filing,
                                       Finding& draft);

}  // namespace conformance
