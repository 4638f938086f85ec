#pragma once

#include "backends/compiler/ir/graph.h"

namespace conformance::compiler::loops {

/// A longer float32 sum would lose too much if it were accumulated plainly.
inline constexpr std::int64_t longest_single_sum = 4096;

/// Has such running sums done in float64, and such totals too unless `scans_only`.
Graph widen_sums(Graph graph, bool scans_only);

}  // namespace conformance::compiler::loops
