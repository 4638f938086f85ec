#include "campaign/tally.h"

#include <algorithm>

namespace conformance {
namespace {

bool judges(Verdict verdict) { return verdict == Verdict::Pass || is_failure(verdict); }

}  // namespace

bool Counts::judged_any() const {
  return std::ranges::any_of(verdicts, [](const auto& entry) { return judges(entry.first); });
}

void Tally::add_case() {
  const std::scoped_lock lock(mutex_);
  ++counts_.cases;
}

void Tally::add_lost_case() {
  const std::scoped_lock lock(mutex_);
  ++counts_.lost;
}

void Tally::add(const TestResult& result, const std::string& source) {
  const std::scoped_lock lock(mutex_);
  const Verdict verdict = result.judgement.verdict;
  ++counts_.verdicts[verdict];
  if (result.fallbacks > 0) ++counts_.fallbacks;
  if (!judges(verdict))
    counts_.examples.try_emplace(verdict, source + ": " + result.judgement.detail);
}

void Tally::add_skipped_case() {
  const std::scoped_lock lock(mutex_);
  ++counts_.skipped;
}

void Tally::add_passes(const std::string& backend, const std::vector<Use>& uses,
                       const TestResult& result) {
  if (result.judgement.verdict != Verdict::Pass) return;
  const std::scoped_lock lock(mutex_);
  for (const Use& use : uses) {
    if (use.dtype) ++passes_[{backend, use.op, *use.dtype}];
  }
}

PassCounts Tally::passes() const {
  const std::scoped_lock lock(mutex_);
  return passes_;
}

Counts Tally::counts() const {
  const std::scoped_lock lock(mutex_);
  return counts_;
}

}  // namespace conformance
