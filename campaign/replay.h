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
  /// As in "torch 2.14.1".
  std::string release;
  Recurrence recurrence = Recurrence::Unjudged;
  /// Of a run that failed, if any did.
  TestResult result;
};

/// Tests the finding several times.
Replay replay(Tester& tester, const Target& target, const Finding& finding);

Status status_after(Status before, Recurrence recurrence);

}  // namespace conformance
