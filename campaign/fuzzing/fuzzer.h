#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>

#include "campaign/fuzzing/explorer.h"
#include "campaign/fuzzing/guide.h"
#include "campaign/fuzzing/learner.h"
#include "campaign/fuzzing/steering.h"
#include "campaign/fuzzing/switch_draw.h"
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

  /// By back end, for those whose refusals have narrowed their cases.
  std::map<std::string, Lesson> lessons() const;

 private:
  /// One back end's program of a case.
  struct Assignment {
    const Target* target = nullptr;
    Generated generated;
    std::string source;
  };

  void start(Tester& tester);
  /// Works on one waiting failure, and returns nothing if there is none.
  std::optional<Inquired> triage(Tester& tester, const Deadline& deadline);
  void steer_round_findings();
  void read_declarations(Tester& tester);
  /// Runs the probes that are due before the target's next case.
  void probe(Tester& tester, const Target& target);
  /// One for each target, or nothing if the case is lost.
  std::vector<Assignment> assign(Tester& tester, std::int64_t index, const std::string& choices);
  bool test_next_case(Tester& tester, Explorer& explorer);
  /// These return false for a case that was steered round on every back end.
  bool test_case(Tester& tester, std::int64_t index);
  bool test_libfuzzer_case(Tester& tester, Explorer& explorer, std::int64_t index);
  /// Drops those that are steered round.
  void steer(std::vector<Assignment>& assignments);
  /// Returns how many bytes of its choices the case took to reach new lines, or 0.
  std::size_t test(Tester& tester, std::vector<Assignment> assignments, std::int64_t index);

  FuzzPlan plan_;
  Store& store_;
  Triage& triage_;
  Tally& tally_;
  Steering steering_;
  std::optional<SwitchDraw> switch_draw_;
  /// By back end.
  std::map<std::string, Learner> learners_;
  bool uses_libfuzzer_ = false;
  std::once_flag started_;
  std::string stream_;
  std::optional<Coverage> coverage_;
  std::optional<Guide> guide_;
  Clock::time_point began_ = Clock::now();
  Deadline deadline_;
  std::atomic<std::int64_t> claimed_ = 0;
  /// A case counts once for each back end.
  std::atomic<std::int64_t> tested_ = 0;
  std::atomic<std::int64_t> failed_ = 0;
};

}  // namespace conformance
