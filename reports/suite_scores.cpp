#include "reports/suite_scores.h"

#include <algorithm>

#include <fmt/format.h>

#include "reports/redaction.h"

namespace conformance {

void compare_with(const SuiteRecord& earlier, std::vector<SuiteResult>& results) {
  for (SuiteResult& result : results) {
    const auto backend = earlier.find(public_name(result.backend));
    if (backend == earlier.end()) continue;
    const auto found = backend->second.find(result.test->name);
    if (found != backend->second.end()) result.earlier = found->second;
  }
}

std::optional<Change> change_of(const SuiteResult& result) {
  const Verdict now = result.judgement.verdict;
  if (!result.earlier || *result.earlier == now) return std::nullopt;
  if (now == Verdict::Pass) return Change::Better;
  if (*result.earlier == Verdict::Pass) return Change::Worse;
  if (is_failure(now) == is_failure(*result.earlier)) return Change::Other;
  return is_failure(now) ? Change::Worse : Change::Better;
}

std::string Score::percentage() const {
  const std::int64_t thousandths = 1000 * passes / cases;
  return fmt::format("{}.{}%", thousandths / 10, thousandths % 10);
}

std::vector<Score> scores_of(const std::vector<SuiteResult>& results) {
  std::vector<Score> scores;
  for (const SuiteResult& result : results) {
    const auto found = std::ranges::find(scores, result.backend, &Score::backend);
    Score& score = found == scores.end() ? scores.emplace_back(Score{result.backend}) : *found;
    const Verdict verdict = result.judgement.verdict;
    ++score.cases;
    score.passes += verdict == Verdict::Pass;
    score.failures += is_failure(verdict);
    score.unsupported += verdict == Verdict::Unsupported;
    score.compared += result.earlier.has_value();
    score.worse += change_of(result) == Change::Worse;
    score.better += change_of(result) == Change::Better;
  }
  return scores;
}

}  // namespace conformance
