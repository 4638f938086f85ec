#pragma once

#include "generators/sketch.h"
#include "generators/swarm.h"

namespace conformance {

/// Options under which the finished sketch must still compile.
CompileOptions draw_compile_options(const Sketch& sketch, const Style& style);

}  // namespace conformance
