#pragma once

#include "backends/compiler/ir/graph.h"

namespace conformance::compiler {

/// Does arithmetic on 16-bit floats in single precision, and arithmetic on Bool in integers.
Graph widen(const Graph& graph);

}  // namespace conformance::compiler
