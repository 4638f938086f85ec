#pragma once

#include <optional>
#include <vector>

#include "campaign/tester.h"
#include "corpus/finding.h"

namespace conformance {

/// The finding that explains the draft's failure: the draft has all that the finding needs and
/// passes without it and without its culprit, loses the same error, or fails only after the
/// finding's earlier cases. This costs one compile where a reduction costs a dozen. If the draft
/// still fails without what a finding needs, it keeps the smaller program.
const Finding* explain(Tester& tester, const Target& target, Finding& draft,
                       const std::vector<Finding>& findings);

/// The failure that `program` still has without the cause of `reduced`, which
/// was reduced from it. A reduction follows one bug, and so hides any other in the same program.
std::optional<Finding> remaining_failure(Tester& tester, const Target& target,
                                         const Program& program, const Finding& reduced);

}  // namespace conformance
