#pragma once

#include <optional>

#include "program/expectation.h"
#include "program/program.h"

namespace conformance {

/// Eager's results, with bounds that hold whatever `judge` would pass. The program must be valid.
/// There are none if rounding could send its control flow another way.
std::optional<Expectation> expectation_of(const Program& program);

}  // namespace conformance
