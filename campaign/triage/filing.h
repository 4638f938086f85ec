#pragma once

#include <functional>
#include <mutex>
#include <string>

#include "campaign/tester.h"
#include "campaign/triage/cause.h"
#include "corpus/store/store.h"

namespace conformance {

/// Decides which finding a failure belongs to, and writes it to the store and the folder. Jobs
/// share one.
class Filing {
 public:
  /// `announce` hears of each new finding, on the thread that made it.
  Filing(const KnownBugs& known, Store& store, std::function<void(const Finding&)> announce);

  /// Nobody looks at what joins a known bug, so one takes in only failures that show as it does.
  bool may_join(const Finding& finding, const Judgement& failure) const;

  /// Gives a new draft its id and its title, and returns the causes that it is to be filed under.
  Causes name(Tester& tester, Finding& draft, const Causes& causes) const;
  /// Whether the named draft is, or would join, a known bug.
  bool is_known(const Finding& draft, const Causes& causes) const;

  /// Ends the work on a new suspect if a finding has one of its causes.
  bool join(const Suspect& suspect, const Causes& causes);
  /// Ends the work on a suspect by storing `finding`, unless another job has just stored its cause.
  void publish(Suspect& suspect, Finding finding, const Causes& causes, bool reduce_further);
  /// Stores a finding that never was a suspect.
  void adopt(const std::string& target, const std::string& cause, Finding finding);

  /// Writes a failure that did not recur to `unconfirmed/`.
  void keep_unconfirmed(const Finding& finding, const std::string& why);
  std::int64_t unconfirmed() const;

 private:
  std::optional<Finding> finding_with(const std::string& cause) const;

  const KnownBugs& known_;
  Store& store_;
  std::function<void(const Finding&)> announce_;
  mutable std::mutex mutex_;
  std::int64_t unconfirmed_ = 0;
};

}  // namespace conformance
