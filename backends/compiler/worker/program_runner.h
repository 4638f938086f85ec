#pragma once

#include <functional>

#include "backends/compiler/errors.h"
#include "backends/compiler/options.h"
#include "program/execution.h"
#include "program/program.h"

namespace conformance::compiler {

/// Makes a call with the fallback's random numbers seeded, and gives `StepRecord::next_draw`.
using Seeder = std::optional<std::int64_t> (*)(std::uint64_t seed,
                                               const std::function<void()>& call);

/// Runs a program's steps with its functions compiled. What a step throws goes in its record.
/// Two things pass through: an EnvironmentError, and a bug of the compiler's at a step that is
/// marked to raise, where a record would excuse it.
Outcome run_program(const Program& program, const Options& options, Seeder seeder = nullptr);

}  // namespace conformance::compiler
