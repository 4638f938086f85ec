#pragma once

#include "program/program.h"

namespace conformance {

/// Whether a statement writes to a parameter or to state, or to what may be a view of one. It goes
/// by the text, so it counts a `reshape` as a view even where that copies.
bool may_write_input(const Program& program, const Function& function);

}  // namespace conformance
