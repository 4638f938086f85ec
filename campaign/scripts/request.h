#pragma once

#include <functional>
#include <variant>

#include "campaign/scripts/script_command.h"
#include "campaign/target.h"
#include "campaign/workers/process.h"
#include "program/json/node.h"

namespace conformance {

/// A reply, or how the process ended instead.
using ScriptAnswer = std::variant<JsonNode, Ending>;

/// Is told in a few words what is being done.
using Narrator = std::function<void(const std::string&)>;

/// How long a script may take in eager.
Seconds eager_time(const Setup& setup);

/// How much resident memory one run of a script may take.
std::int64_t script_memory(const Setup& setup);

/// Asks how a script ends in eager. It refuses a model whose weights are too large to be judged in
/// that memory.
Json eager_request(const Setup& setup);

/// A fresh Python that runs a script, as the request says.
class ScriptProcess {
 public:
  /// `time` is for each of the script's steps, not for all.
  ScriptProcess(const ScriptCommand& script, const Json& request, Seconds time, const Setup& setup,
                Scratch& scratch);

  /// Lets it run until it replies. Throws UserError or EnvironmentError if the reply is one.
  ScriptAnswer resume(const Deadline& deadline = {}, const Narrator& narrate = {});

 private:
  Process process_;
  Limits limits_;
  std::string next_line_;
};

/// The first answer of a ScriptProcess that runs in eager, within `eager_time`.
ScriptAnswer ask_about_script(const ScriptCommand& script, const Json& request, const Setup& setup,
                              Scratch& scratch);

}  // namespace conformance
