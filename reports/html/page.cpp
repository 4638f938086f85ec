#include "reports/html/page.h"

#include <algorithm>
#include <set>

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "program/files.h"
#include "program/installation.h"
#include "reports/html/parts.h"
#include "reports/markup.h"
#include "reports/wording.h"

namespace conformance::html {
namespace {

constexpr std::string_view layout = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>conformance: {headline}</title>
<style>
{style}</style>
</head>
<body>
<header><h1>{headline}</h1><p>{totals} {judged}</p></header>
<main>
<section id="findings">
<form id="filters">
<input type="search" name="text" placeholder="Search titles, operators and errors" aria-label="Search">
{filters}<output></output>
</form>
{findings}</section>
{sections}</main>
<script>
{script}</script>
</body>
</html>
)";

std::string headline(const std::vector<Finding>& findings) {
  if (findings.empty()) return "No findings";
  const auto count = [&](Status status) {
    return std::ranges::count_if(findings, [&](const Finding& finding) {
      return finding.status == status && !is_settled(finding);
    });
  };
  const auto flaky = count(Status::Flaky);
  return fmt::format("{}, {} new{}", counted(findings.size(), "finding"), count(Status::New),
                     flaky > 0 ? fmt::format(", {} flaky", flaky) : "");
}

std::string totals(const std::vector<Run>& runs) {
  if (runs.empty()) return "";
  std::int64_t cases = 0;
  double seconds = 0;
  for (const Run& run : runs) {
    cases += run.samples.back().cases;
    seconds += run.samples.back().seconds;
  }
  return fmt::format("{} cases in {} of {:.1f} minutes in all. The last began on {}.", cases,
                     counted(runs.size(), "run"), seconds / 60, date(runs.back().began));
}

std::string filter(std::string_view name, std::string_view label,
                   const std::vector<Finding>& findings, const auto& value_of) {
  std::set<std::string> values;
  for (const Finding& finding : findings) values.emplace(value_of(finding));
  values.erase("");
  std::string text = fmt::format(
      R"(<select name="{0}" aria-label="{1}"><option value="">Any {1}</option>)", name, label);
  for (const std::string& value : values) {
    text += fmt::format(R"(<option value="{0}">{0}</option>)", markup(value));
  }
  return text + "</select>\n";
}

std::string filters(const std::vector<Finding>& findings) {
  return filter("severity", "severity", findings,
                [](const Finding& one) { return name_of(severity_of(one)); }) +
         filter("culprit", "culprit", findings, culprit_name) +
         filter("status", "status", findings,
                [](const Finding& one) { return name_of(one.status); }) +
         filter("backend", "back end", findings, [](const Finding& one) { return one.backend; }) +
         filter("verdict", "verdict", findings,
                [](const Finding& one) { return name_of(one.judgement.verdict); }) +
         R"(<label><input type="checkbox" name="unknown"> Hide known bugs</label>)";
}

/// As an image, a picture from a file can run no script.
std::string accuracy_images(const std::map<std::string, std::string>& pictures) {
  std::string text;
  for (const auto& [backend, svg] : pictures) {
    text += fmt::format(
        R"(<details><summary>{0}</summary><img alt="Errors of {0} over the complex plane" src="data:image/svg+xml,)",
        markup(backend));
    for (const unsigned char letter : svg) {
      const bool plain = std::isalnum(letter) ||
                         std::string_view(" =.,-/:").find(letter) != std::string_view::npos;
      text += plain ? std::string(1, letter) : fmt::format("%{:02X}", letter);
    }
    text += "\"></details>\n";
  }
  return text;
}

std::string suite_links(const std::set<std::string>& pages) {
  std::string text;
  for (const std::filesystem::path page : pages) {
    text += fmt::format("<p><a href=\"{}\">{}</a></p>\n", markup(page.string()),
                        markup(page.stem().string()));
  }
  return text;
}

std::string section(std::string_view id, std::string_view heading, const std::string& body) {
  if (body.empty()) return body;
  return fmt::format("<section id=\"{}\">\n<h2>{}</h2>\n{}</section>\n", id, heading, body);
}

}  // namespace

std::string date(std::int64_t seconds) {
  return fmt::format("{:%Y-%m-%d %H:%M} UTC",
                     std::chrono::sys_seconds(std::chrono::seconds(seconds)));
}

std::string page(std::vector<Finding> findings, const History& history,
                 const std::map<std::string, std::string>& accuracy,
                 const std::set<std::string>& suites) {
  rank(findings);
  const std::string sections =
      section("suites", "Tables of suites", suite_links(suites)) +
      section("backends", "Back ends", backends(history, findings)) +
      section("progress", "Over time", charts(history.runs)) +
      section("matrix", "Operator by dtype", matrices(history.passes, findings)) +
      section("accuracy", "Accuracy of complex functions", accuracy_images(accuracy));
  return fmt::format(
      layout, fmt::arg("headline", headline(findings)), fmt::arg("totals", totals(history.runs)),
      fmt::arg("filters", filters(findings)), fmt::arg("findings", finding_list(findings)),
      fmt::arg("judged", judged_share(history)), fmt::arg("sections", sections),
      fmt::arg("style", read_file(installed_data("html/page.css"))),
      fmt::arg("script", read_file(installed_data("html/page.js"))));
}

}  // namespace conformance::html
