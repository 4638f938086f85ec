#pragma once

#include "generators/sketch.h"
#include "generators/swarm.h"

namespace conformance {

/// The modes in which a whole function runs, before any of it is written. Mostly there is none.
void draw_enclosing_modes(Sketch& sketch, const Style& style);

/// Puts the finished function in a block for each of those modes.
void enclose_function(Sketch& sketch);

/// The switches that have the caller enter those modes, and mark sizes as dynamic or static.
Switches draw_callers_switches(const Sketch& sketch, const Style& style);

}  // namespace conformance
