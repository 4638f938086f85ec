#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "program/program.h"
#include "program/trace.h"

namespace conformance {

/// How far a reduction goes.
enum class Depth {
  /// What tells one bug from another: steps, statements, switches, aliasing, bits and dtypes.
  Structure,
  /// Also what makes a report pleasant: shapes, layouts, literals, data and spellings.
  Detail,
};

/// All that a reduction knows of the world.
struct ReductionTest {
  /// Runs a program in eager; nothing if that is impossible. It should be cheap.
  std::function<std::optional<Trace>(const Program&)> trace;
  /// Whether the failure is still there. It sees only valid programs, and none twice.
  std::function<bool(const Program&)> still_fails;
  /// Whether to try plainer operators, for a failure that only its program tells from others.
  bool swaps_operators = true;
  /// With a window over 1, `foresee` hears of up to that many programs that `still_fails` will see
  /// next, in this order, for as long as none fails.
  std::size_t window = 1;
  std::function<void(const std::vector<const Program*>&)> foresee;
};

/// Shrinks `program` until no edit down to `depth` keeps the failure. `program` is at all times the
/// smallest that failed, so a test can end the search early by throwing.
void reduce(Program& program, Depth depth, const ReductionTest& test);

/// Makes an edited program whole again: drops what is unused and refits the cotangents. Returns its
/// trace, or nothing if it is not a valid program.
std::optional<Trace> repair(Program& program, const ReductionTest& test);

}  // namespace conformance
