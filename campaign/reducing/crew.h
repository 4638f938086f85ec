#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "campaign/tester.h"

namespace conformance {

/// The test of one candidate, which any job can make. Equal keys mean equal tests.
struct Trial {
  std::string key;
  std::function<Judgement(Tester&)> run;
};

/// The other jobs of a reduction. They make the trials that its search is likely to ask for next.
/// Only the search's own thread may call it.
class Crew {
 public:
  Crew(const Setup& setup, Scratch& scratch) : setup_(setup), scratch_(scratch) {}
  /// Requests a stop of the whole run, as nothing else ends a trial that nobody waits for.
  ~Crew();

  /// In the order in which they will be wanted. All that were expected before are dropped.
  void expect(const std::vector<Trial>& trials);
  /// While another job is at it, `own` makes the trials that come after it.
  Judgement result(Tester& own, const Trial& trial);

 private:
  using Task = std::packaged_task<Judgement(Tester&)>;

  void serve(const std::stop_token& stop);
  /// Returns false if none waits.
  bool run_next(Tester& tester);

  const Setup& setup_;
  Scratch& scratch_;
  Seconds spent_{};
  std::map<std::string, std::future<Judgement>> results_;
  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::deque<std::pair<std::string, Task>> waiting_;
  std::vector<std::jthread> helpers_;
};

}  // namespace conformance
