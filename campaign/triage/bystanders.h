#pragma once

#include "campaign/tester.h"
#include "corpus/finding.h"

namespace conformance {

/// Finds the bystanders of a reduced draft, and returns its program with others in their place.
Program find_bystanders(Tester& tester, const Target& target, Finding& draft);

}  // namespace conformance
