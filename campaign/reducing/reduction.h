#pragma once

#include <optional>
#include <string>

#include "campaign/reducing/workbench.h"
#include "campaign/scripts/subject.h"
#include "campaign/triage/triage.h"

namespace conformance {

/// What `reduce` does with the user's file, for one back end.
struct Reduction {
  Tester& tester;
  const Target& target;
  const Subject& subject;
  /// The user's own test, if they have one.
  const std::string& command;
  Workbench& workbench;
  Triage& triage;
  /// Set as soon as it is known, which is before anything is reduced.
  std::optional<TestResult>& verdict;
  Narrator note;
  Narrator narrate;
};

/// Makes a finding of the subject if it fails, going on from the workbench's bookmark if it can.
/// After an interruption the bookmark has the best so far.
void reduce_subject(const Reduction& reduction);

/// The name of a bookmark, which is another once anything changes that bears on the verdict.
std::string bookmark_name(const Subject& subject, const Target& target, const Setup& setup,
                          const std::string& command);

}  // namespace conformance
