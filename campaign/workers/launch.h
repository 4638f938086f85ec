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

/// Has a fork of a warm server (warm_servers.h) run one of the Python commands above. The server
/// has imported PyTorch, and loaded the named back end of torch.compile if there is one.
///
/// It has also imported `imports`, each `MODULE` or `MODULE:ATTRIBUTE`, as in
/// `transformers:BertModel`. Each different list costs a server of its own, so keep to one for all
/// the candidates of a reduction. These are imported before anything of the command runs.
CommandLine in_fork(CommandLine command, const std::string& backend = "",
                    const std::vector<std::string>& imports = {});

/// For one case on a back end.
Limits case_limits(const Declaration& declaration, const Setup& setup);

/// For start-up and for the reference, which the user's limits on a case must not squeeze.
Limits overhead_limits(const Setup& setup);

}  // namespace conformance
