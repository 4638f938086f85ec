#include "cli/suite_summary.h"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "campaign/suites/expected_failures.h"
#include "cli/summary.h"
#include "reports/markup.h"
#include "reports/redaction.h"
#include "reports/suite_scores.h"

namespace conformance {
namespace {

constexpr std::size_t max_shown_changes = 10;
constexpr std::size_t max_comment_bytes = 160;

/// The worse ones first.
std::string changes_text(const std::vector<SuiteResult>& results, const std::string& backend) {
  std::vector<const SuiteResult*> changed;
  for (const SuiteResult& result : results) {
    if (result.backend == backend && change_of(result)) changed.push_back(&result);
  }
  std::ranges::stable_sort(changed, {}, [](const SuiteResult* one) { return change_of(*one); });
  std::string text;
  for (std::size_t index = 0; index < changed.size(); ++index) {
    if (index == max_shown_changes) {
      return text + fmt::format("  and {} more\n", changed.size() - index);
    }
    text += fmt::format("  {}: was {}, is {}\n", printable(changed[index]->test->name),
                        *changed[index]->earlier, changed[index]->judgement.verdict);
  }
  return text;
}

}  // namespace

bool is_unexpected(const SuiteResult& result) {
  return !passed(result) && !result.expected_to_fail;
}

std::string surprises(const std::vector<SuiteResult>& results) {
  std::string text;
  for (const SuiteResult& result : results) {
    if (is_unexpected(result)) {
      text += fmt::format("{}  # {}: {}\n",
                          ExpectedFailures::line_for(result.backend, result.test->name),
                          result.judgement.verdict, printable(result.judgement.detail));
    } else if (passed(result) && result.expected_to_fail) {
      text += fmt::format("# {} {} was expected to fail, but passes\n", result.backend,
                          result.test->name);
    }
  }
  return text.empty() ? text : text + '\n';
}

std::string expectations(const std::vector<SuiteResult>& results) {
  std::string text = "# Cases that `conformance run --expect` does not hold against a back end.\n";
  for (const SuiteResult& result : results) {
    if (passed(result)) continue;
    const Judgement& judgement = result.judgement;
    text += fmt::format(
        "{}  # {}\n",
        ExpectedFailures::line_for(result.backend, result.test->name, judgement.verdict),
        printable(redacted(judgement.detail.substr(0, max_comment_bytes), result.backend)));
  }
  return text;
}

std::string scores_text(const std::vector<SuiteResult>& results) {
  std::string text;
  for (const Score& score : scores_of(results)) {
    text += fmt::format("{} scores {}: {} of {} pass", printable(score.backend), score.percentage(),
                        score.passes, score.cases);
    if (score.compared > 0) {
      text += fmt::format("; {} worse and {} better than before", score.worse, score.better);
    }
    text += "\n" + changes_text(results, score.backend);
  }
  return text;
}

void add_results(Json& summary, const std::vector<SuiteResult>& results) {
  for (const Score& score : scores_of(results)) {
    summary["backends"][score.backend]["score"] = score.share();
  }
  Json& list = summary["results"] = Json::array();
  for (const SuiteResult& result : results) {
    list.push_back({{"name", result.test->name},
                    {"op", result.test->op},
                    {"dtype", name_of(result.test->dtype)},
                    {"backend", result.backend},
                    {"verdict", name_of(result.judgement.verdict)},
                    {"detail", result.judgement.detail},
                    {"expected_to_fail", result.expected_to_fail},
                    {"finding", text_or_null(result.finding)},
                    {"earlier", result.earlier ? Json(name_of(*result.earlier)) : Json()}});
  }
}

}  // namespace conformance
