#pragma once

#include "backends/compiler/options.h"
#include "program/execution.h"
#include "program/program.h"

namespace conformance::compiler {

/// Thrown by an executable whose compiler or device has failed. It ends the program, even at a step
/// that is marked to raise.
struct TargetFailure {
  Failure failure;
};

/// Runs a program's steps with its functions compiled. Whatever a step throws, a bug of the
/// compiler's included, goes in its record.
Outcome run_program(const Program& program, const Options& options);

}  // namespace conformance::compiler
