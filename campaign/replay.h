#pragma once

#include <array>
#include <string>

#include "campaign/tester.h"

namespace conformance {

/// What a finding does on one installation.
enum class Recurrence { Fails, FailsOtherwise, Flaky, Passes, Unjudged };

constexpr auto enum_names(Recurrence /*tag*/) {
  return std::array{"fails", "fails otherwise", "flaky", "passes", "unjudged"};
}

constexpr bool still_fails(Recurrence recurrence) { return recurrence <= Recurrence::Flaky; }

struct Replay {
  /// What it is filed under: "torch 2.14.1", "torch 2.14.1 (edits 5d41402a)", "cpu with
  /// plant=none".
  std::string release;
  /// Whether the worker says that it differs from its release.
  bool is_own_build = false;
  /// As in " with plant=none", for the options that are not the finding's own; or empty.
  std::string overrides;
  Recurrence recurrence = Recurrence::Unjudged;
  /// Of a run that failed, if any did.
  TestResult result;
};

/// Tests the finding several times.
Replay replay(Tester& tester, const Target& target, const Finding& finding);

/// Whether the replay says anything of the finding's status. `targets` are those that it was seen
/// on, by `Tester::identity`: a patch that mends a bug leaves it in the release.
bool decides_status(const Replay& replay, const std::vector<std::string>& targets);

Status status_after(Status before, Recurrence recurrence);

}  // namespace conformance
