#pragma once

#include <memory>

#include "backends/compiler/ir/graph.h"
#include "backends/compiler/runtime/executable.h"

namespace conformance::compiler {

/// Runs a graph of any stage without compiling it: each node from its definition, element by
/// element, in double precision and then rounded to its dtype. It is slow, and exists to tell which
/// stage is at fault.
std::unique_ptr<Executable> interpreted(Graph graph);

}  // namespace conformance::compiler
