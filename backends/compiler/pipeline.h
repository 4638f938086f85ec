#pragma once

#include <array>
#include <memory>

#include "backends/compiler/ir/graph.h"
#include "backends/compiler/options.h"

namespace conformance::compiler {

enum class Phase { Forward, Backward };

constexpr auto enum_names(Phase /*tag*/) { return std::array{"forward", "backward"}; }

/// The forms that a graph takes. The plan is the list of guards and launches around the graphs.
enum class Stage { Plan, Primitives, Narrowed, Widened, Simplified, Real, Final };

constexpr auto enum_names(Stage /*tag*/) {
  return std::array{"plan", "primitives", "narrowed", "widened", "simplified", "real", "final"};
}

/// Takes a graph of primitives, as the front end traced it, down to machine code.
std::unique_ptr<Executable> compile_graph(Graph graph, Phase phase, const Options& options);

}  // namespace conformance::compiler
