#pragma once

#include "backends/compiler/ir/graph.h"

namespace conformance::compiler {

/// Gives each long `Fft` of a real graph a `Transform`, which takes in the transposes, the zeros
/// and the unread results around it.
Graph trim_transforms(const Graph& graph);

}  // namespace conformance::compiler
