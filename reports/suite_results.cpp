#include "reports/suite_results.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include <fmt/format.h>

#include "reports/markup.h"
#include "reports/redaction.h"

namespace conformance {
namespace {

using Results = std::vector<const SuiteResult*>;

/// Each back end's results, in the order of first appearance.
std::vector<Results> by_backend(const std::vector<SuiteResult>& results) {
  std::vector<Results> groups;
  for (const SuiteResult& result : results) {
    const auto group = std::ranges::find(
        groups, result.backend, [](const Results& members) { return members[0]->backend; });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(&result);
  }
  return groups;
}

struct Cell {
  int total = 0;
  int passes = 0;
  /// The verdicts of the rest. Those that were expected are in lower case.
  std::set<char> marks;

  void add(const SuiteResult& result) {
    ++total;
    if (passed(result)) {
      ++passes;
      return;
    }
    const Verdict verdict = result.judgement.verdict;
    const char mark = verdict == Verdict::Invalid ? 'v' : name_of(verdict).front();
    marks.insert(result.expected_to_fail ? mark : static_cast<char>(mark - 'a' + 'A'));
  }

  std::string text() const {
    if (total == 0) return "-";
    return fmt::format("{}/{}{}{}", passes, total, marks.empty() ? "" : " ",
                       std::string(marks.begin(), marks.end()));
  }
};

std::string aligned(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      text += fmt::format("{:{}}  ", row[column], widths[column]);
    }
    text += row.back() + "\n";
  }
  return text;
}

std::string matrix(const Results& results) {
  std::map<std::string, std::map<DType, Cell>> cells;
  std::map<DType, Cell> totals;
  for (const SuiteResult* result : results) {
    cells[result->test->op][result->test->dtype].add(*result);
    totals[result->test->dtype].add(*result);
  }
  std::vector<std::vector<std::string>> rows = {{results[0]->backend}};
  for (const auto& [dtype, total] : totals) rows[0].emplace_back(name_of(dtype));
  const auto add_row = [&](const std::string& label, std::map<DType, Cell> row) {
    rows.push_back({label});
    for (const auto& [dtype, total] : totals) rows.back().push_back(row[dtype].text());
  };
  for (const auto& [op, row] : cells) add_row(op, row);
  add_row("(all)", totals);
  return aligned(rows);
}

std::string test_case(std::string_view suite, const SuiteResult& result) {
  const Judgement& judgement = result.judgement;
  const auto shown = [&](const std::string& text) {
    return markup(redacted(text, result.backend));
  };
  const std::string opening = fmt::format(
      R"(    <testcase classname="{}.{}" name="{}" time="{:.3f}")", markup(redacted(suite)),
      markup(public_name(result.backend)), markup(result.test->name), result.seconds);
  if (passed(result)) return opening + "/>\n";
  const std::string body =
      result.expected_to_fail
          ? fmt::format(R"(<skipped message="expected {}: {}"/>)", judgement.verdict,
                        shown(judgement.detail))
          : fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", judgement.verdict,
                        shown(judgement.detail),
                        shown(judgement.failure ? judgement.failure->trace : ""));
  return fmt::format("{}>\n      {}\n    </testcase>\n", opening, body);
}

}  // namespace

std::string pass_matrix(const std::vector<SuiteResult>& results) {
  std::string text;
  for (const Results& group : by_backend(results))
    text += (text.empty() ? "" : "\n") + matrix(group);
  if (std::ranges::all_of(results, passed)) return text;
  return text +
         "\nM mismatch, C crash, T timeout, U unsupported, I inconclusive, V invalid; "
         "lower case where expected\n";
}

std::string junit_xml(std::string_view suite, const std::vector<SuiteResult>& results) {
  std::string text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n";
  for (const Results& group : by_backend(results)) {
    int failures = 0;
    int skipped = 0;
    double seconds = 0;
    std::string cases;
    for (const SuiteResult* result : group) {
      if (!passed(*result)) ++(result->expected_to_fail ? skipped : failures);
      seconds += result->seconds;
      cases += test_case(suite, *result);
    }
    text += fmt::format(
        R"(  <testsuite name="{}.{}" tests="{}" failures="{}" errors="0" skipped="{}" time="{:.3f}">)"
        "\n{}  </testsuite>\n",
        markup(redacted(suite)), markup(public_name(group[0]->backend)), group.size(), failures,
        skipped, seconds, cases);
  }
  return text + "</testsuites>\n";
}

}  // namespace conformance
