#pragma once

#include "backends/compiler/loops/fuse.h"

namespace conformance::compiler::loops {

/// Turns a nest into statements, with as few loops as the dependences among its folds allow.
Kernel lower(const Graph& graph, const Fusion& fusion, const Nest& nest);

}  // namespace conformance::compiler::loops
