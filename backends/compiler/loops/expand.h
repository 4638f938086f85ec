#pragma once

#include "backends/compiler/ir/graph.h"

namespace conformance::compiler::loops {

/// Up to this, a sum that fuses beats a fast transform.
inline constexpr std::int64_t longest_fused_transform = 16;

/// Rewrites a graph into the forms that fusion takes:
/// - An empty value is a constant, and a fold over one element is that element.
/// - Small matrix products and Fourier transforms are sums, which fuse. The rest go to libraries.
/// - A complex output or library operand is a `Complex` of its parts, unless a library can write
///   the output itself.
Graph expand(const Graph& graph);

}  // namespace conformance::compiler::loops
