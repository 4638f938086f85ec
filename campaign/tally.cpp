#include "campaign/tally.h"

#include <algorithm>

namespace conformance {
namespace {

/// A back end's refusals may quote the program, and then no two are alike.
constexpr std::size_t max_reasons = 200;

bool judges(Verdict verdict) { return verdict == Verdict::Pass || is_failure(verdict); }

void count_reason(ReasonCounts& reasons, const Judgement& judgement) {
  const std::string& text = judgement.reason.empty() ? judgement.detail : judgement.reason;
  const std::string reason = text.substr(0, text.find('\n'));
  ++reasons[reasons.size() < max_reasons || reasons.contains(reason) ? reason : "other reasons"];
}

}  // namespace

std::int64_t BackendCounts::tested() const {
  std::int64_t total = 0;
  for (const auto& [verdict, count] : verdicts) total += count;
  return total;
}

std::int64_t BackendCounts::judged() const {
  std::int64_t total = 0;
  for (const auto& [verdict, count] : verdicts) total += judges(verdict) ? count : 0;
  return total;
}

bool Counts::judged_any() const {
  return std::ranges::any_of(verdicts, [](const auto& entry) { return judges(entry.first); });
}

double Counts::judged_share(const BackendCounts& backend) const {
  const std::int64_t meant = backend.tested() + lost;
  return meant == 0 ? 1 : static_cast<double>(backend.judged()) / meant;
}

ResultCounts Counts::results() const {
  ResultCounts results;
  for (const auto& [name, backend] : backends) {
    for (const auto& [verdict, count] : backend.verdicts) {
      if (judges(verdict)) results[{name, verdict}] = count;
      if (verdict == Verdict::Invalid) {
        results[{name, verdict, "eager does not run the program as it is written"}] = count;
      }
    }
    for (const auto& [reason, count] : backend.inconclusive) {
      results[{name, Verdict::Inconclusive, reason}] = count;
    }
    for (const auto& [reason, count] : backend.unsupported) {
      results[{name, Verdict::Unsupported, reason}] = count;
    }
    if (backend.skipped > 0) {
      results[{name, std::nullopt, "skipped, as it would hit a finding again"}] = backend.skipped;
    }
    if (lost > 0) results[{name, std::nullopt, "lost while it was being generated"}] = lost;
  }
  return results;
}

void Tally::add_case() {
  const std::scoped_lock lock(mutex_);
  ++counts_.cases;
}

void Tally::add_lost_case(const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  if (counts_.lost++ == 0) counts_.cause_of_loss = cause;
}

void Tally::add(const std::string& backend, const TestResult& result, const std::string& source) {
  const std::scoped_lock lock(mutex_);
  const Judgement& judgement = result.judgement;
  const Verdict verdict = judgement.verdict;
  BackendCounts& own = counts_.backends[backend];
  ++counts_.verdicts[verdict];
  ++own.verdicts[verdict];
  if (verdict == Verdict::Inconclusive) count_reason(own.inconclusive, judgement);
  if (verdict == Verdict::Unsupported) count_reason(own.unsupported, judgement);
  if (result.toolchains == Toolchains::Fast) ++own.fast_only;
  if (result.toolchains == Toolchains::Both) ++own.repeated;
  if (!result.note.empty()) own.note = result.note;
  if (result.fallbacks > 0) ++counts_.fallbacks;
  if (!judges(verdict)) counts_.examples.try_emplace(verdict, source + ": " + judgement.detail);
}

void Tally::add_skip(const std::string& backend) {
  const std::scoped_lock lock(mutex_);
  ++counts_.backends[backend].skipped;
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
