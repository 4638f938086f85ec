#pragma once

#include <array>

namespace conformance::compiler {

/// The forms that a graph takes. The plan is the list of guards and launches around the graphs.
enum class Stage { Plan, Primitives, Narrowed, Widened, Simplified, Real, Final };

constexpr auto enum_names(Stage /*tag*/) {
  return std::array{"plan", "primitives", "narrowed", "widened", "simplified", "real", "final"};
}

}  // namespace conformance::compiler
