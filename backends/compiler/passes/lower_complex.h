#pragma once

#include "backends/compiler/passes/complex_functions.h"

namespace conformance::compiler {

/// Rewrites complex arithmetic as arithmetic on real and imaginary parts. Complex values remain
/// only as inputs, as outputs, and around matrix products, Fourier transforms and factorizations.
Graph lower_complex(const Graph& graph, formulas::Range range);

}  // namespace conformance::compiler
