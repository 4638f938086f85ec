#pragma once

#include <vector>

#include "campaign/tester.h"

namespace conformance {

/// Tries the finding with a real literal, without its backward, and in the other width.
std::vector<NearVariant> near_variants(Tester& tester, const Target& target,
                                       const Finding& finding);

}  // namespace conformance
