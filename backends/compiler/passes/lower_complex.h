#pragma once

#include "backends/compiler/ir/graph.h"

namespace conformance::compiler {

/// Rewrites complex arithmetic as arithmetic on real and imaginary parts. Complex values remain
/// only as inputs, as outputs, and around matrix products and Fourier transforms.
Graph lower_complex(const Graph& graph);

}  // namespace conformance::compiler
