#include "reports/html/suite_page.h"

#include <algorithm>
#include <ctime>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "program/files.h"
#include "program/installation.h"
#include "program/python/source.h"
#include "reports/html/parts.h"
#include "reports/markup.h"
#include "reports/redaction.h"
#include "reports/suite_record.h"

namespace conformance::html {
namespace {

constexpr std::size_t max_detail_bytes = 2'000;

constexpr std::string_view layout = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>Conformance to {suite}</title>
<style>
{style}</style>
</head>
<body>
<header><h1>Conformance to <i>{suite}</i></h1><p>{date}.{caveat} A score is the share of a back end's cases that pass.</p></header>
<main>
<div class="wide"><table id="scores">
<thead><tr><th class="name" colspan="2">Back end<th colspan="2">Score<th>Pass<th>Fail<th>Unsupported<th>Not judged<th>Worse<th>Better<th class="name">Versions</thead>
{scores}</table></div>
<section id="changes"><h2>Since the earlier run</h2><p></p><ul></ul></section>
<section id="table">
<h2>Operator by dtype</h2>
<p>A cell has a box for each back end, with its worst result: <i class="pass">·</i> pass, <i class="pass fallback">e</i> pass on eager's kernels, <i class="unsupported">u</i> unsupported, <i class="inconclusive">?</i> not judged, <i class="timeout">T</i> timeout, <i class="crash">C</i> crash, <i class="mismatch">M</i> mismatch; <i class="pass changed">·</i> has changed. Click on a cell for its cases.</p>
<form id="filters">
<input type="search" name="text" placeholder="Search operators, refusals and errors" aria-label="Search">
<select name="backend" aria-label="Back end"><option value="">All back ends</option></select>
<select name="show" aria-label="Rows"><option value="all">All rows</option><option value="failure">With a failure</option><option value="unsupported">With a refusal</option><option value="change">With a change</option></select>
<output></output>
</form>
<div class="wide"><table class="matrix"><thead></thead><tbody></tbody></table><div id="more"></div></div>
</section>
<dialog id="cell"><form method="dialog"><button>Close</button></form><div></div></dialog>
</main>
{data}{record}<script>
{script}</script>
</body>
</html>
)";

std::string versions(const std::string& backend, const Environment& environment) {
  if (environment.empty()) return "";
  std::string first;
  std::string list;
  for (const auto& [name, value] : environment) {
    const std::string shown = markup(redacted(value, backend));
    // Of versions and settings, only the versions fit on the row.
    if (!value.empty() && std::isdigit(static_cast<unsigned char>(value.front()))) {
      first += fmt::format("{}{} {}", first.empty() ? "" : ", ", markup(name), shown);
    }
    list += fmt::format("<dt>{}<dd>{}", markup(name), shown);
  }
  return fmt::format("<details><summary>{}</summary><dl>{}</dl></details>",
                     first.empty() ? "Settings" : first, list);
}

std::string score_rows(const SuiteTable& table, const std::vector<Score>& scores) {
  std::string text;
  for (int number = 0; const Score& score : scores) {
    const auto change = [&](std::int64_t count) {
      return score.compared > 0 ? std::to_string(count) : "";
    };
    const auto environment = table.environments.find(score.backend);
    text += fmt::format(
        R"(<tr><td>{0}<th class="name">{1}<td><b>{2}</b><td><div class="bar">)"
        R"(<i class="pass" style="flex:{3}"></i><i class="mismatch" style="flex:{4}"></i>)"
        R"(<i class="unsupported" style="flex:{5}"></i><i class="inconclusive" style="flex:{6}"></i>)"
        "</div><td>{3}<td>{4}<td>{5}<td>{6}<td>{7}<td>{8}<td class=\"prose\">{9}\n",
        ++number, markup(public_name(score.backend)), score.percentage(), score.passes,
        score.failures, score.unsupported, score.unjudged(), change(score.worse),
        change(score.better),
        environment == table.environments.end() ? ""
                                                : versions(score.backend, environment->second));
  }
  return text;
}

std::string source_of(const SuiteCase& test) {
  if (!test.script.empty()) return test.script;
  std::string text;
  for (const Tensor* tensor : input_tensors(test.program)) {
    text +=
        fmt::format("# {}: {} {}{}{}\n", tensor->name, tensor->dtype, tensor->sizes,
                    tensor->conj ? ", conj" : "", tensor->requires_grad ? ", requires_grad" : "");
  }
  return text + python_definitions(test.program, {});
}

/// A run may have over 100,000 results, so each is a short list: its case, its back end, its
/// verdict and its detail by number; and then the rest of it, if there is any.
Json data_of(const SuiteTable& table, const std::vector<Score>& scores) {
  Json cases = Json::array();
  Json details = Json::array();
  Json results = Json::array();
  std::map<const SuiteCase*, std::size_t> case_numbers;
  std::map<std::string, std::size_t> detail_numbers;
  for (const SuiteResult& result : table.results) {
    const SuiteCase& test = *result.test;
    const auto [number, is_new] = case_numbers.try_emplace(&test, cases.size());
    if (is_new) cases.push_back({test.name, test.op, test.dtype, source_of(test)});
    const std::string said =
        redacted(result.judgement.detail, result.backend).substr(0, max_detail_bytes);
    const auto [detail, is_unseen] = detail_numbers.try_emplace(said, details.size());
    if (is_unseen) details.push_back(said);
    const auto backend = std::ranges::find(scores, result.backend, &Score::backend);
    Json row = {number->second, backend - scores.begin(), result.judgement.verdict, detail->second};
    Json rest = Json::object();
    if (const auto change = change_of(result)) {
      rest = {{"change", name_of(*change)}, {"earlier", name_of(*result.earlier)}};
    }
    if (result.falls_back) rest["fallback"] = true;
    if (result.expected_to_fail) rest["expected"] = true;
    if (!result.finding.empty()) rest["finding"] = result.finding;
    if (!rest.empty()) row.push_back(std::move(rest));
    results.push_back(std::move(row));
  }

  Json backends = Json::array();
  for (const Score& score : scores) backends.push_back(public_name(score.backend));
  Json findings = Json::object();
  for (const Finding& finding : table.findings) {
    const Finding shown = redacted(finding);
    findings[finding.id] = {{"title", shown.title}, {"known", shown.known.value_or("")}};
  }
  const auto was_compared = [](const Score& score) { return score.compared > 0; };
  return {{"suite", redacted(table.suite)},
          {"reports", table.reports},
          {"compared", std::ranges::any_of(scores, was_compared)},
          {"verdicts", enum_names(Verdict{})},
          {"dtypes", enum_names(DType{})},
          {"backends", std::move(backends)},
          {"findings", std::move(findings)},
          {"details", std::move(details)},
          {"cases", std::move(cases)},
          {"results", std::move(results)}};
}

}  // namespace

std::string suite_page(const SuiteTable& table) {
  const std::vector<Score> scores = scores_of(table.results);
  return fmt::format(
      layout, fmt::arg("suite", markup(redacted(table.suite))),
      fmt::arg("date", date(std::time(nullptr))),
      fmt::arg("caveat", table.is_complete ? "" : " <b>The run was interrupted.</b>"),
      fmt::arg("scores", score_rows(table, scores)),
      fmt::arg("data", data_element("data", data_of(table, scores))),
      fmt::arg("record", record_element(table.earlier, table.results)),
      fmt::arg("style", read_file(installed_data("html/page.css")) +
                            read_file(installed_data("html/suite.css"))),
      fmt::arg("script", read_file(installed_data("html/suite.js"))));
}

}  // namespace conformance::html
