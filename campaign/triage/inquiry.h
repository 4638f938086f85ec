#pragma once

#include <functional>

#include "campaign/triage/filing.h"

namespace conformance {

class Workbench;

/// What the work on one suspect needs of its run.
struct Inquiry {
  Tester& tester;
  const Target& target;
  Store& store;
  Filing& filing;
  /// When reduction stops.
  Deadline deadline;
  /// What the worker had run before the failure, if this run saw it.
  std::optional<Past> past;
  /// Whether the run has a finding to fail with, so that this failure may wait for the next run.
  std::function<bool()> may_wait;
  std::function<bool()> others_wait;
  /// Queues another failure, which the target's last test has shown.
  std::function<void(const Finding&, Hit)> queue;
  /// A campaign wants the errors that only edits of the program raise, and no known bug reduced.
  bool is_campaign = false;
  /// Set by `reduce`, whose user decides how long it may take.
  Workbench* workbench = nullptr;
};

enum class Inquired {
  /// The suspect has become a finding that is neither known nor flaky.
  Discovery,
  Routine,
};

/// Groups, reduces and confirms a taken suspect. It ends as a finding, as a hit of one, as the
/// machine's doing, or back in the queue.
Inquired inquire(const Inquiry& inquiry, Suspect suspect);

}  // namespace conformance
