#pragma once

#include <array>
#include <memory>

#include "backends/compiler/ir/graph.h"
#include "backends/compiler/options.h"
#include "backends/compiler/passes/complex_functions.h"

namespace conformance::compiler {

enum class Phase { Forward, Backward };

constexpr auto enum_names(Phase /*tag*/) { return std::array{"forward", "backward"}; }

/// Takes a graph of primitives, as the front end traced it, down to machine code.
std::unique_ptr<Executable> compile_graph(Graph graph, Phase phase, const Options& options);

/// How complex formulas keep squares in range, which follows from `Options::avoid_doubles`.
formulas::Range range_for(const Options& options);

}  // namespace conformance::compiler
