#pragma once

#include "generators/sketch.h"
#include "generators/swarm.h"
#include "program/evaluator.h"

namespace conformance {

/// Adds the calls of the sketch's function, their backward passes, and what the caller changes
/// between them. Returns false if even the first call is not worth testing.
bool add_steps(Sketch& sketch, const Style& style, Evaluator& evaluator);

}  // namespace conformance
