#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "campaign/tally.h"
#include "campaign/triage.h"

namespace conformance {

/// Shard `index` of `count` has the cases `index`, `index + count`, and so on.
struct Shard {
  std::int64_t index = 0;
  std::int64_t count = 1;
};

struct FuzzPlan {
  std::uint64_t seed = 0;
  Shard shard;
  /// For this run alone. The time covers start-up and reduction.
  std::optional<Seconds> time;
  std::optional<std::int64_t> cases;
};

/// Shares a run's time between testing new cases and reducing failures.
class Fuzzer {
 public:
  /// The plan's time starts now.
  Fuzzer(const FuzzPlan& plan, Store& store, Triage& triage, Tally& tally);

  /// One job's part of the run.
  void run(Tester& tester);

 private:
  bool test_next_case(Tester& tester, const std::string& stream);

  FuzzPlan plan_;
  Store& store_;
  Triage& triage_;
  Tally& tally_;
  Clock::time_point began_ = Clock::now();
  Deadline deadline_;
  std::atomic<std::int64_t> claimed_ = 0;
};

}  // namespace conformance
