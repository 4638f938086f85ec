#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "campaign/tester.h"
#include "campaign/triage/filing.h"
#include "campaign/triage/inquiry.h"
#include "corpus/store/store.h"

namespace conformance {

class Workbench;

/// What triage has made of the failures so far.
struct Harvest {
  /// Those in the run's scope.
  std::vector<Finding> findings;
  /// Failures that are stored but not yet reduced and confirmed.
  std::int64_t waiting = 0;
  /// Those of them that the machine may have caused, as by killing the worker.
  std::int64_t waiting_from_outside = 0;
  /// Failures of this run that did not recur in a fresh process. Each is also a hit of a flaky
  /// finding, unless the machine may have caused it.
  std::int64_t unconfirmed = 0;
  /// Findings whose reduction the time limit cut short.
  std::int64_t unfinished = 0;
  /// Whether the same command takes up those that wait and those that are unfinished.
  bool resumes = false;
};

/// Which of a folder's failures and findings a run concerns itself with.
enum class Scope {
  /// All that were seen on the same targets, in any campaign.
  Campaign,
  /// Only those that this run submits, though they still join the folder's findings.
  OwnFailures,
};

/// Turns failures into findings: groups, reduces, confirms and writes them. Jobs share one.
class Triage {
 public:
  /// `announce` hears of each new finding, on the thread that made it.
  Triage(const Setup& setup, Store& store, std::function<void(const Finding&)> announce);

  /// Each job calls this before anything else.
  void join(Tester& tester, Scope scope);

  /// Queues the failure of the last test on one of the setup's own targets. This costs no compile.
  void submit(Tester& tester, const Target& target, const Program& program, Judgement judgement,
              std::string source);
  void submit(Tester& tester, const Target& target, const Finding& draft) {
    queue(tester, target, draft, Hit::Always);
  }

  /// Stores a finding that needs no reducing or confirming.
  void adopt(const Target& target, const std::string& cause, Finding finding);

  /// Works on the most pressing failure, and returns nothing if none waits. Reduction stops at the
  /// deadline; a failure whose cause is clear by then is still confirmed, and any other waits.
  std::optional<Inquired> work(Tester& tester, const Deadline& deadline,
                               Workbench* workbench = nullptr);

  /// Works until no failure waits.
  void finish(Tester& tester, Workbench* workbench = nullptr);

  /// Whether failures wait while there is no finding to fail the run. A run must not end so, as if
  /// it had seen nothing.
  bool owes_finding() const {
    return !has_findings_ && store_.backlog(identities()) > 0 && !has_findings();
  }

  /// Those in the run's scope that are not fixed, the most pressing first.
  std::vector<Finding> findings() const;

  Fates fates() const { return store_.fates(); }

  /// Also brings the findings' reports up to date.
  Harvest harvest();

 private:
  std::vector<std::string> identities() const;
  bool has_findings() const;
  void queue(Tester& tester, const Target& target, const Finding& draft, Hit hit);
  std::optional<Past> take_past(const Suspect& suspect);

  const Setup& setup_;
  Store& store_;
  Filing filing_;
  mutable std::mutex mutex_;
  mutable std::atomic<bool> has_findings_ = false;
  std::atomic<std::int64_t> turns_ = 0;
  Scope scope_ = Scope::Campaign;
  /// One for each of the setup's targets.
  std::vector<std::string> identities_;
  /// By the row of the suspect, for the latest of those that this run has queued.
  std::map<std::int64_t, Past> pasts_;
};

}  // namespace conformance
