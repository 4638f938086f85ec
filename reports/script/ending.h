#pragma once

#include <string>

#include "program/judgement.h"
#include "program/program.h"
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
};

/// The ending for a mismatch at `step`: assertions on the observation that differs, and on no
/// other.
Ending compare_runs(const Program& program, const Step& step, const Discrepancy& discrepancy,
                    const Runs& runs, StepPrinter& steps, const Script& script);

}  // namespace conformance::script
