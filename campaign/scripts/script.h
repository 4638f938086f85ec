#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "campaign/target.h"
#include "campaign/workers/scratch.h"
#include "program/judgement.h"

namespace conformance {

/// What came of running a user's script with eager in torch.compile's place.
struct Capture {
  std::optional<Program> program;
  /// If there is no program: the line that none can express, and why.
  std::string refusal;
  std::vector<std::string> notes;
  /// False if it hung or was stopped, and so would be again.
  bool ran_to_end = true;
  /// The script's outermost line at which eager raised.
  std::optional<std::int64_t> failing_line;
};

/// Throws UserError for a script that does not get as far as a compiled call.
Capture capture_script(const std::filesystem::path& script, const Setup& setup, Scratch& scratch);

/// Runs the script as it is, on a torch.compile back end. It fails if it dies, hangs, or raises
/// elsewhere than at `eager_line`.
Judgement run_script(const std::filesystem::path& script, std::optional<std::int64_t> eager_line,
                     const Target& target, const Setup& setup, Scratch& scratch);

}  // namespace conformance
