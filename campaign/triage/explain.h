#pragma once

#include <vector>

#include "campaign/tester.h"
#include "corpus/finding.h"

namespace conformance {

/// The earlier finding that explains the draft's failure: the draft passes without its bits or
/// idioms, loses the same error, or has all of its traits and passes without its operators. This
/// costs one compile where a reduction costs a dozen. If the draft still fails without them, it
/// keeps the smaller program.
const Finding* explain(Tester& tester, const Target& target, Finding& draft,
                       const std::vector<Finding>& earlier);

}  // namespace conformance
