#pragma once

#include <variant>

#include "campaign/target.h"
#include "campaign/workers/process.h"
#include "program/json/node.h"

namespace conformance {

/// How long a script may take in eager.
Seconds eager_time(const Setup& setup);

/// Runs a script in a fresh Python, as the request says. `time` is for each of its steps, not for
/// all. Throws UserError or EnvironmentError if the reply is one.
std::variant<JsonNode, Ending> ask_about_script(const Json& request, Seconds time,
                                                const Setup& setup, Scratch& scratch);

}  // namespace conformance
