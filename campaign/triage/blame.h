#pragma once

#include "campaign/tester.h"
#include "corpus/finding.h"

namespace conformance {

/// Finds the draft's first failing layer, and in the embedded compiler its culprit. On a target
/// that has cheaper layers, the next one must already have been tried.
void blame(Tester& tester, const Target& target, Finding& draft);

}  // namespace conformance
