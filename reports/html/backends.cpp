#include <algorithm>
#include <set>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "reports/html/parts.h"
#include "reports/markup.h"

namespace conformance::html {
namespace {

/// The rest are folded away.
constexpr std::size_t max_shown_reasons = 10;

using Column = std::optional<Verdict>;

bool is_judged(Column verdict) {
  return verdict && (verdict == Verdict::Pass || is_failure(*verdict));
}

std::string_view column_name(Column verdict) { return verdict ? name_of(*verdict) : "not run"; }

std::string versions(const History& history, const std::vector<Finding>& findings) {
  std::set<std::pair<std::string, Environment>> all = history.environments;
  for (const Finding& finding : findings) all.emplace(finding.backend, finding.environment);
  std::string rows;
  for (const auto& [backend, environment] : all) {
    std::vector<std::string> items;
    for (const auto& [name, value] : environment) items.push_back(markup(name + " " + value));
    if (!items.empty()) {
      rows += fmt::format("<dt>{}<dd>{}\n", markup(backend), fmt::join(items, " · "));
    }
  }
  return rows.empty() ? rows : "<dl id=\"versions\">\n" + rows + "</dl>\n";
}

std::string verdicts(const ResultCounts& results) {
  if (results.empty()) return "";
  std::map<std::string, std::map<Column, std::int64_t>> rows;
  std::set<Column> present;
  for (const auto& [kind, count] : results) {
    rows[kind.backend][kind.verdict] += count;
    present.insert(kind.verdict);
  }
  std::vector<Column> columns(present.begin(), present.end());
  std::ranges::stable_partition(columns, &Column::has_value);

  std::string text = R"(<div class="wide"><table id="verdicts"><tr><th class="name">Back end)";
  for (const Column column : columns) text += fmt::format("<th>{}", column_name(column));
  for (auto& [backend, counts] : rows) {
    text += "\n<tr><th class=\"name\">" + markup(backend);
    for (const Column column : columns) text += fmt::format("<td>{}", counts[column]);
  }
  return text + "\n</table></div>\n";
}

std::string reason_table(std::span<const std::pair<ResultKind, std::int64_t>> rows) {
  std::string text = R"(<div class="wide"><table class="reasons"><tr><th>Cases)"
                     R"(<th class="name">Back end<th class="name">Verdict<th class="prose">Reason)";
  for (const auto& [kind, count] : rows) {
    text +=
        fmt::format("\n<tr><td>{}<td class=\"name\">{}<td class=\"name\">{}<td class=\"prose\">{}",
                    count, markup(kind.backend), column_name(kind.verdict), markup(kind.reason));
  }
  return text + "\n</table></div>\n";
}

std::string unjudged(const ResultCounts& results) {
  std::vector<std::pair<ResultKind, std::int64_t>> rows(results.begin(), results.end());
  std::erase_if(rows, [](const auto& row) { return is_judged(row.first.verdict); });
  if (rows.empty()) return "";
  std::ranges::stable_sort(rows, std::greater{}, [](const auto& row) { return row.second; });
  const std::size_t shown = std::min(rows.size(), max_shown_reasons);
  std::string text =
      "<h3 id=\"unjudged\">What went unjudged</h3>\n" + reason_table(std::span(rows).first(shown));
  if (shown == rows.size()) return text;
  return text + fmt::format("<details><summary>Rarer reasons: {}</summary>{}</details>\n",
                            rows.size() - shown, reason_table(std::span(rows).subspan(shown)));
}

}  // namespace

std::string backends(const History& history, const std::vector<Finding>& findings) {
  return versions(history, findings) + verdicts(history.results) + unjudged(history.results);
}

std::string judged_share(const History& history) {
  std::int64_t judged = 0;
  std::int64_t all = 0;
  for (const auto& [kind, count] : history.results) {
    if (kind.verdict) all += count;
    if (is_judged(kind.verdict)) judged += count;
  }
  if (all == 0) return "";
  std::int64_t cases = 0;
  for (const Run& run : history.runs) cases += run.samples.back().cases;
  return fmt::format(R"(<a href="#backends">{} of {} results were judged</a>{}.)", judged, all,
                     all < cases ? "; the other cases' verdicts were not kept" : "");
}

}  // namespace conformance::html
