#pragma once

#include "backends/compiler/loops/plan.h"

namespace conformance::compiler::loops {

/// Joins loads, and stores, of adjacent elements, such as the parts of a complex number.
void pair_accesses(Kernel& kernel);

/// Puts the axes with the shortest strides innermost, and joins axes that memory doesn't separate.
void arrange_axes(Kernel& kernel);

/// Picks the axis to run side by side, if one is long enough and safe.
void choose_lanes(Kernel& kernel);

/// Gives each temporary a slot of the workspace. With `reuse`, a slot serves one after another.
void assign_slots(Plan& plan, bool reuse);

}  // namespace conformance::compiler::loops
