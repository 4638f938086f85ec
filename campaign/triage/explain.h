#pragma once

#include <optional>
#include <vector>

#include "campaign/tester.h"
#include "corpus/finding.h"

namespace conformance {

/// The finding that explains the draft's failure: the draft passes without its bits or idioms,
/// loses the same error, has all of its traits and passes without its operators, or fails only
/// after its earlier cases. This costs one compile where a reduction costs a dozen. If the draft
/// still fails without the operators, it keeps the smaller program.
const Finding* explain(Tester& tester, const Target& target, Finding& draft,
                       const std::vector<Finding>& findings);

/// The failure that `program` still has without the bits, idioms or operators of `reduced`, which
/// was reduced from it. A reduction follows one bug, and so hides any other in the same program.
std::optional<Finding> remaining_failure(Tester& tester, const Target& target,
                                         const Program& program, const Finding& reduced);

}  // namespace conformance
