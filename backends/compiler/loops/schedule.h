#pragma once

#include "backends/compiler/loops/plan.h"

namespace conformance::compiler::loops {

struct ScheduleOptions {
  bool fuse = true;
  bool vectorize = true;
  bool reuse = true;
  /// Leaves long folds as they are. A GPU splits them as it launches, and keeps what a sum loses.
  bool for_gpu = false;
};

/// The kernels and library calls that compute a graph whose complex arithmetic has been lowered.
Plan schedule(const Graph& graph, const ScheduleOptions& options);

}  // namespace conformance::compiler::loops
