#pragma once

#include <span>

#include "oracles/envelope/ensemble.h"
#include "program/flow/calculation.h"

namespace conformance::envelope {

/// What each run makes of a calculation on 0-dim operands. The result is tainted if their spread
/// could change a discrete answer, or whether there is an error.
Ensemble calculate_runs(Calculation calculation, std::span<const Ensemble> operands);

}  // namespace conformance::envelope
