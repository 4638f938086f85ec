#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "campaign/tester.h"
#include "corpus/history.h"

namespace conformance {

struct Counts {
  std::int64_t cases = 0;
  /// One for each case and back end.
  std::map<Verdict, std::int64_t> verdicts;
  /// Results for which the back end left some statement to eager kernels.
  std::int64_t fallbacks = 0;
  /// Cases that the reference worker died generating.
  std::int64_t lost = 0;
  /// Cases that were steered round. They are not among `cases`.
  std::int64_t skipped = 0;
  /// For each verdict that judges nothing, the first case that had it, and why.
  std::map<Verdict, std::string> examples;

  /// Whether any result says something of a compiler.
  bool judged_any() const;
};

/// The counts of a run, which its jobs add to.
class Tally {
 public:
  void add_case();
  void add_lost_case();
  void add_skipped_case();
  void add(const TestResult& result, const std::string& source);
  /// Counts the uses if the result is a pass.
  void add_passes(const std::string& backend, const std::vector<Use>& uses,
                  const TestResult& result);

  Counts counts() const;
  PassCounts passes() const;

 private:
  mutable std::mutex mutex_;
  Counts counts_;
  PassCounts passes_;
};

}  // namespace conformance
