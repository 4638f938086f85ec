#pragma once

#include "campaign/tester.h"
#include "corpus/finding.h"

namespace conformance {

/// The target, cut short at its cheapest layer that fails as the draft does. The draft gets that
/// layer's name, and the verdict of each that was tried.
Target first_failing_layer(Tester& tester, const Target& target, Finding& draft);

/// Finds a reduced draft's bystanders and its culprit. `layer` is the first that fails.
void blame(Tester& tester, const Target& layer, Finding& draft);

}  // namespace conformance
