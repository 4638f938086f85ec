#pragma once

#include <optional>
#include <string>
#include <vector>

#include "campaign/scripts/script_command.h"
#include "campaign/target.h"
#include "campaign/workers/scratch.h"
#include "corpus/finding.h"
#include "program/judgement.h"

namespace conformance {

/// What came of running a user's script with a recorder in torch.compile's place.
struct Capture {
  std::optional<Program> program;
  /// If there is no program: the line that none can express, and why.
  std::string refusal;
  std::vector<std::string> notes;
  /// If the program is not the whole script: the verdict that takes the place of its pass.
  std::optional<Judgement> shortfall;
  /// Whether it has code that the script does not give the compiler, and so may fail by itself.
  bool departs = false;
  /// Where the user's model made each operator that has a result. No two statements of the program
  /// have a result of the same name, even in different functions.
  std::vector<Origin> origins;
};

/// Throws UserError for a script that does not get as far as a compiled call.
Capture capture_script(const ScriptCommand& script, const Setup& setup, Scratch& scratch);

/// `stop` is the line at which eager stopped, and why.
inline Judgement unfinished(const std::string& stop) {
  return inconclusive("eager does not finish the script", stop);
}

}  // namespace conformance
