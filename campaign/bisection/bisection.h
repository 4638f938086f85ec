#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "campaign/bisection/checkout.h"
#include "campaign/replay.h"

namespace conformance {

/// A commit or an installation, and what the finding does there.
struct Attempt {
  /// A commit's hash, or the path of a Python.
  std::string name;
  /// A commit's subject, or a Python's release.
  std::string description;
  /// What the result is filed under; empty if the back end did not start.
  std::string release;
  Recurrence recurrence = Recurrence::Unjudged;
  /// Why it is neither good nor bad.
  std::string reason;

  bool is_good() const { return recurrence == Recurrence::Passes; }
  /// Another failure may hide this one, or stand where it is not yet.
  bool is_bad() const { return recurrence == Recurrence::Fails || recurrence == Recurrence::Flaky; }
};

enum class Conclusion {
  Found,
  /// Some that could not be judged lie just before the first that is known to be bad.
  Range,
  /// What should fail passes, or the reverse.
  WrongEnds,
  /// An end could not be judged, or no installation could.
  Unjudged,
  Interrupted,
};

constexpr auto enum_names(Conclusion /*tag*/) {
  return std::array{"found", "range", "wrong ends", "unjudged", "interrupted"};
}

struct Bisection {
  Conclusion conclusion = Conclusion::Interrupted;
  /// For people, if there are no candidates.
  std::string explanation;
  /// In the order of trying.
  std::vector<Attempt> attempts;
  /// The names of those that may be the first bad one, the oldest first. The last is bad.
  std::vector<std::string> candidates;

  /// Null if it was not tried.
  const Attempt* attempt(const std::string& name) const;
  /// Each good one narrows the search, so the last is the closest.
  const Attempt* last_good() const;
};

/// A finding, and how it is to be run.
struct Quarry {
  Finding finding;
  Target target;
  Setup setup;
};

/// Tries them in their order, since a bug may have been mended again in the last.
Bisection bisect_pythons(Quarry quarry, const std::vector<std::filesystem::path>& pythons,
                         const Say& say);

/// Leaves the checkout away from home. Throws UserError, before it moves, for bad revisions.
Bisection bisect_commits(const Quarry& quarry, Checkout& checkout, const std::string& good,
                         const std::string& bad, const Say& say);

}  // namespace conformance
