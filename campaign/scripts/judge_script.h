#pragma once

#include <filesystem>
#include <string>

#include "campaign/scripts/capture.h"

namespace conformance {

struct ScriptJudgement {
  Judgement judgement;
  /// For a failure that the script does not notice: Python that shows it, if put before the script.
  std::string probe;
};

/// Runs the script itself on a torch.compile back end, to its end, and compares each compiled call
/// and each backward pass with eager's. It also fails if it dies, hangs, or raises where eager does
/// not.
ScriptJudgement judge_script(const std::filesystem::path& script, const Capture& capture,
                             const Target& target, const Setup& setup, Scratch& scratch);

}  // namespace conformance
