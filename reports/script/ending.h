#pragma once

#include <string>

#include "corpus/finding.h"
#include "reports/script/script.h"
#include "reports/script/steps.h"

namespace conformance::script {

/// How a reproducer shows its failure. It defines `run`, and calls it on eager and compiled code.
struct Ending {
  /// The last step of `run`, and what `run` returns.
  Lines last_step;
  /// The script's last statements.
  Lines verdict;
};

struct Runs {
  std::string eager;
  std::string compiled;
  /// Eager, on inputs that are cast to double precision.
  std::string in_double;
};

/// The ending for a mismatch at `step`: assertions on the observation that differs, and on no
/// other.
Ending compare_runs(const Finding& finding, const Step& step, const Runs& runs, StepPrinter& steps,
                    const Script& script);

}  // namespace conformance::script
