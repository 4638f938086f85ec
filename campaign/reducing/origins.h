#pragma once

#include <vector>

#include "corpus/finding.h"

namespace conformance {

/// The origins of the statements that are left, under the names that they have now.
std::vector<Origin> origins_after_edit(const std::vector<Origin>& origins, const Program& before,
                                       const Program& after);

}  // namespace conformance
