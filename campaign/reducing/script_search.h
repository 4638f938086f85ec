#pragma once

#include <optional>
#include <string>

#include "campaign/reducing/workbench.h"
#include "campaign/scripts/script_command.h"

namespace conformance {

/// Whether the program is reduced faster than the script that it comes from.
bool is_small(const Program& program);

/// Runs the script in eager, and returns the state of a draft that has all of it: its arguments,
/// its own modules and its model's layers. There is none if it dies. `suspect` is the layer to try
/// first.
std::optional<std::string> first_draft(Tester& tester, const ScriptCommand& script,
                                       const std::string& suspect);

/// Reduces the source and the module tree of a draft that fails as `failure` does, until a captured
/// program keeps the failure or no edit does. Returns an unreduced finding with that program, or a
/// finished one with the smallest script; or nothing, if the draft does not fail so.
std::optional<Finding> reduce_script(Tester& tester, const Target& target, Workbench& workbench,
                                     const Finding& failure, const std::string& draft);

}  // namespace conformance
