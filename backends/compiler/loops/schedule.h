#pragma once

#include "backends/compiler/loops/plan.h"

namespace conformance::compiler::loops {

struct ScheduleOptions {
  bool fuse = true;
  bool vectorize = true;
  bool reuse = true;
  /// Whether long folds are cut up for a CPU's tasks. A GPU splits them as it launches.
  bool tasks = true;
};

/// The kernels and library calls that compute a graph whose complex arithmetic has been lowered.
Plan schedule(const Graph& graph, const ScheduleOptions& options);

}  // namespace conformance::compiler::loops
