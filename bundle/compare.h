#pragma once

#include "program/expectation.h"
#include "program/judgement.h"

namespace conformance::bundle {

/// A plain judge, which needs no libtorch. It knows none of the liberties that the judge proper
/// allows with errors and absent gradients, so a bundle has only cases that `cpu` passes by it.
Judgement compare(const Expectation& expected, const Outcome& outcome);

}  // namespace conformance::bundle
