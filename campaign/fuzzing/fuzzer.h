#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "campaign/fuzzing/explorer.h"
#include "campaign/fuzzing/guide.h"
#include "campaign/fuzzing/steering.h"
#include "campaign/tally.h"
#include "campaign/triage/triage.h"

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
  bool guided = false;
  /// Where to list the lines of PyTorch's compiler that run.
  std::optional<std::filesystem::path> coverage_file;
};

/// Shares a run's time between testing new cases and reducing failures.
class Fuzzer {
 public:
  /// The plan's time starts now. Throws UserError if the targets cannot be guided.
  Fuzzer(const FuzzPlan& plan, Store& store, Triage& triage, Tally& tally);

  /// One job's part of the run.
  void run(Tester& tester);

  /// Makes later cases avoid the finding.
  void steer_round(const Finding& finding) { steering_.add(finding); }

 private:
  void start(Tester& tester);
  bool test_next_case(Tester& tester, Explorer& explorer);
  /// These return false for a case that was steered round on every back end.
  bool test_case(Tester& tester, std::int64_t index);
  bool test_libfuzzer_case(Tester& tester, Explorer& explorer, std::int64_t index);
  /// The targets on which the case is not steered round.
  std::vector<const Target*> steer(const Setup& setup, const Generated& generated);
  /// Returns how many new lines the case reached.
  std::size_t test_on_targets(Tester& tester, const std::vector<const Target*>& targets,
                              const Generated& generated, const std::string& source);

  FuzzPlan plan_;
  Store& store_;
  Triage& triage_;
  Tally& tally_;
  Steering steering_;
  bool uses_libfuzzer_ = false;
  std::once_flag started_;
  std::string stream_;
  std::optional<Coverage> coverage_;
  std::optional<Guide> guide_;
  Clock::time_point began_ = Clock::now();
  Deadline deadline_;
  std::atomic<std::int64_t> claimed_ = 0;
};

}  // namespace conformance
