#pragma once

#include <array>

namespace conformance::compiler {

/// The forms that a graph takes. The plan is the list of guards and launches around the graphs,
/// and the explanation its summary for a user.
enum class Stage { Explain, Plan, Primitives, Narrowed, Widened, Simplified, Real, Final };

constexpr auto enum_names(Stage /*tag*/) {
  return std::array{"explain", "plan",       "primitives", "narrowed",
                    "widened", "simplified", "real",       "final"};
}

/// Those before it are no graphs.
inline constexpr Stage first_graph_stage = Stage::Primitives;

}  // namespace conformance::compiler
