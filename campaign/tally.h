#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "campaign/tester.h"
#include "corpus/history.h"

namespace conformance {

using VerdictCounts = std::map<Verdict, std::int64_t>;
/// How often each reason was given.
using ReasonCounts = std::map<std::string, std::int64_t>;

struct BackendCounts {
  VerdictCounts verdicts;
  ReasonCounts inconclusive;
  ReasonCounts unsupported;
  /// Cases that were steered round on this back end, whether or not others ran them.
  std::int64_t skipped = 0;
  /// Results that came from a fast toolchain alone, and ones that the stock toolchain repeated.
  std::int64_t fast_only = 0;
  std::int64_t repeated = 0;
  std::string note;

  std::int64_t tested() const;
  /// The results that say something of the compiler: passes and failures.
  std::int64_t judged() const;
};

struct Counts {
  std::int64_t cases = 0;
  /// One for each case and back end that ran it.
  VerdictCounts verdicts;
  std::map<std::string, BackendCounts> backends;
  /// Results for which the back end left some statement to eager kernels.
  std::int64_t fallbacks = 0;
  /// Cases that the reference worker died generating, and why it first did.
  std::int64_t lost = 0;
  std::string cause_of_loss;
  /// Cases that were steered round on every back end. They are not among `cases`.
  std::int64_t skipped = 0;
  /// For each verdict that judges nothing, the first case that had it, and why.
  std::map<Verdict, std::string> examples;

  /// Whether any result says something of a compiler.
  bool judged_any() const;
  /// Of the cases that were meant for the back end, the lost ones among them.
  double judged_share(const BackendCounts& backend) const;
  /// What became of each case on each back end, as a folder keeps it.
  ResultCounts results() const;
};

/// The counts of a run, which its jobs add to.
class Tally {
 public:
  void add_case();
  void add_lost_case(const std::string& cause = "");
  void add_skipped_case();
  void add_skip(const std::string& backend);
  void add(const std::string& backend, const TestResult& result, const std::string& source);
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
