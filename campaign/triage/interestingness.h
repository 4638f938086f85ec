#pragma once

#include <optional>
#include <string>

#include "campaign/reducing/workbench.h"
#include "campaign/scripts/subject.h"

namespace conformance {

// The user's shell command says with exit status 0 that a program is interesting, as for C-Reduce.
// It runs in a fresh folder that holds the program as `case.json`, as `repro.py`, and under the
// subject's own name.

/// Throws UserError unless the subject's own program is.
void expect_interesting(Tester& tester, const Target& target, const Subject& subject,
                        const std::string& command);

inline Judgement accepted_by_command() {
  return {Verdict::Mismatch, "the command given to --test accepts it"};
}

/// Reduces the draft's program for as long as it is. Nothing if it is not to begin with.
std::optional<Finding> reduce_by_command(Tester& tester, const Target& target,
                                         const Subject& subject, const std::string& command,
                                         Finding draft, Workbench& workbench);

}  // namespace conformance
