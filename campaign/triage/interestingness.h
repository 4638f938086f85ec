#pragma once

#include <string>

#include "campaign/scripts/subject.h"

namespace conformance {

/// Reduces the subject for as long as the user's shell command exits with 0, as C-Reduce does.
///
/// The command runs in a fresh folder that holds the candidate as `case.json`, as `repro.py`, and
/// under the subject's own name. Throws UserError if it does not accept the unreduced program.
Finding reduce_by_command(Tester& tester, const Target& target, const Subject& subject,
                          const std::string& command);

}  // namespace conformance
