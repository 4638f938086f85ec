#pragma once

#include "campaign/tester.h"
#include "corpus/finding.h"

namespace conformance {

/// When a failure shows in a worker that has just started.
enum class Showing {
  Always,
  /// After the draft's earlier cases.
  AfterOthers,
  /// Sometimes, or never again.
  Erratically,
};

/// Looks for a way to make a failure recur, when its reproducer or a second try has not shown it.
/// `past` is what its worker had run before the draft's original program.
///
/// The draft is left with the fewest and smallest cases that were found to show the failure, and
/// with an account of what was tried. That holds too if the tester's deadline passes, though
/// Interrupted is then thrown unless a way has been found.
Showing pursue(Tester& tester, const Target& target, Finding& draft, const Past& past);

}  // namespace conformance
