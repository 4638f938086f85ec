#pragma once

#include "campaign/tester.h"
#include "corpus/finding.h"

namespace conformance {

/// Finds the draft's culprit, on a target whose extent is the first layer that fails.
void blame(Tester& tester, const Target& target, Finding& draft);

}  // namespace conformance
