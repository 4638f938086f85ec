#pragma once

#include "program/expectation.h"
#include "program/program.h"

namespace conformance {

/// Eager's results, with bounds that hold whatever `judge` would pass. The program must be valid.
Expectation expectation_of(const Program& program);

}  // namespace conformance
