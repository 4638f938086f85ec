#pragma once

#include <atomic>

#include "campaign/tally.h"
#include "corpus/store/store.h"

namespace conformance {

/// Stores a run's progress now and then, for the page's charts and tables.
class Chronicle {
 public:
  Chronicle(Store& store, const Tally& tally) : store_(store), tally_(tally) {}

  /// May be called from any thread.
  void add_finding() { ++findings_; }
  /// Records if it is time to. The samples of a long run lie further apart.
  void tick();
  void record();

 private:
  Store& store_;
  const Tally& tally_;
  const Clock::time_point began_ = Clock::now();
  Seconds next_{2};
  std::atomic<std::int64_t> findings_ = 0;
};

}  // namespace conformance
