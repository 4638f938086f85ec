#pragma once

#include "campaign/target.h"
#include "campaign/workers/process.h"

namespace conformance {

/// The user's choice, or else the one that was installed for the back end.
std::filesystem::path python_for(const BackendSpec& backend, const Setup& setup);

CommandLine reference_command();
CommandLine worker_command(const Target& target, const Setup& setup);
/// The program that runs a user's script.
CommandLine capture_command(const Setup& setup);
/// The libFuzzer target, as a worker that keeps its inputs in `corpus`.
CommandLine libfuzzer_command(const std::filesystem::path& corpus, std::uint64_t seed);

/// Runs a finding's `repro.py` as a user would. `limits` are for each case that it runs.
CommandLine reproducer_command(const std::filesystem::path& script, const Target& target,
                               const Setup& setup, const Limits& limits);

/// For one case on a back end.
Limits case_limits(const Declaration& declaration, const Setup& setup);

/// For start-up and for the reference, which the user's limits on a case must not squeeze.
Limits overhead_limits(const Setup& setup);

}  // namespace conformance
