#pragma once

#include "backends/compiler/errors.h"
#include "backends/compiler/options.h"
#include "program/execution.h"
#include "program/program.h"

namespace conformance::compiler {

/// Runs a program's steps with its functions compiled. Whatever a step throws, a bug of the
/// compiler's included, goes in its record.
Outcome run_program(const Program& program, const Options& options);

}  // namespace conformance::compiler
