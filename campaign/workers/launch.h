#pragma once

#include <filesystem>

#include "campaign/target.h"
#include "campaign/workers/process.h"
#include "campaign/workers/scratch.h"

namespace conformance {

CommandLine reference_command(const Scratch& scratch);
CommandLine worker_command(const Target& target, const Setup& setup, const Scratch& scratch);

/// Runs a finding's `repro.py` in the surroundings that the target's worker has.
CommandLine reproducer_command(const std::filesystem::path& script, const Target& target,
                               const Setup& setup, const Scratch& scratch);

/// What one case may use on the target.
Limits case_limits(const Target& target, const Setup& setup);

/// What starting a worker may use, and a request to the reference. The user's limits are for the
/// compiler, and can only raise these.
Limits overhead_limits(const Setup& setup);

}  // namespace conformance
