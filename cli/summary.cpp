#include "cli/summary.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "campaign/triage/finding_folder.h"
#include "campaign/triage/symptom.h"
#include "cli/progress.h"
#include "program/json/layout.h"
#include "program/output.h"
#include "reports/markup.h"
#include "reports/remains.h"
#include "reports/severity.h"
#include "reports/wording.h"

namespace conformance {
namespace {

constexpr std::size_t max_shown_reasons = 3;

bool is_unknown(const Finding& finding) { return !finding.known; }

std::vector<Finding> ranked(std::vector<Finding> findings) {
  rank(findings);
  return findings;
}

std::string finding_text(const Finding& finding) {
  constexpr std::string_view indent = "          ";
  const Severity severity = severity_of(finding);
  const std::string places = places_text(finding);
  return fmt::format(
      "  {}  {}: {} on {}, {}{}, {}{}\n{}{}\n{}{}", finding.id, finding.status,
      finding.judgement.verdict, finding.backend,
      name_of(severity) == name_of(finding.judgement.verdict) ? "" : fmt::format("{}, ", severity),
      size_text(finding), counted(finding.hits, "hit"),
      finding.known ? ", known: " + *finding.known : "", indent, printable(finding.title),
      places.empty() ? "" : fmt::format("{}from {}\n", indent, printable(places)),
      finding.evidence.empty() ? "" : fmt::format("{}{}\n", indent, finding.evidence));
}

/// The commonest first.
std::string reasons_text(Verdict verdict, const ReasonCounts& reasons) {
  std::vector<std::pair<std::string, std::int64_t>> rows(reasons.begin(), reasons.end());
  std::ranges::stable_sort(rows, std::greater{}, [](const auto& row) { return row.second; });
  std::string text;
  std::int64_t rest = 0;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const auto& [reason, count] = rows[index];
    if (index < max_shown_reasons) {
      text += fmt::format("    {} {}: {}\n", count, verdict, printable(reason));
    } else {
      rest += count;
    }
  }
  if (rest > 0) text += fmt::format("    {} {} for reasons that --json lists\n", rest, verdict);
  return text;
}

std::string backends_text(const Counts& counts) {
  std::string text;
  for (const auto& [name, backend] : counts.backends) {
    if (counts.backends.size() == 1 && backend.judged() == backend.tested()) continue;
    text += fmt::format("  {}: {}{}\n", printable(name),
                        backend.verdicts.empty() ? "none tested" : verdict_list(backend.verdicts),
                        backend.skipped > 0 ? fmt::format("; {} skipped", backend.skipped) : "");
    text += reasons_text(Verdict::Inconclusive, backend.inconclusive);
    text += reasons_text(Verdict::Unsupported, backend.unsupported);
  }
  return text;
}

std::string toolchains_text(const Counts& counts) {
  std::string text;
  for (const auto& [name, backend] : counts.backends) {
    if (backend.fast_only + backend.repeated > 0) {
      text +=
          fmt::format("  {}: {} built by the fast toolchain, and {} of them by the stock one too\n",
                      printable(name), backend.fast_only + backend.repeated, backend.repeated);
    }
    if (!backend.note.empty()) {
      text += fmt::format("  {}: {}\n", printable(name), printable(backend.note));
    }
  }
  return text;
}

Json verdicts_json(const VerdictCounts& verdicts) {
  Json json = Json::object();
  for (const auto& [verdict, count] : verdicts) json[name_of(verdict)] = count;
  return json;
}

Json backends_json(const Counts& counts) {
  Json json = Json::object();
  for (const auto& [name, backend] : counts.backends) {
    json[name] = {
        {"verdicts", verdicts_json(backend.verdicts)},
        {"reasons", {{"inconclusive", backend.inconclusive}, {"unsupported", backend.unsupported}}},
        {"judged", counts.judged_share(backend)},
        {"skipped", backend.skipped},
        {"toolchains", {{"fast", backend.fast_only}, {"both", backend.repeated}}},
        {"note", text_or_null(backend.note)}};
  }
  return json;
}

}  // namespace

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string counts_text(const Counts& counts) {
  std::string text =
      fmt::format("{} in {:.1f} CPU-seconds", counted(counts.cases, "case"), cpu_time().count());
  text += counts.verdicts.empty() ? "\n" : fmt::format(": {}\n", verdict_list(counts.verdicts));
  text += backends_text(counts) + toolchains_text(counts);
  if (counts.fallbacks > 0) {
    text += fmt::format("  {} left some statement to eager kernels\n", counts.fallbacks);
  }
  if (counts.skipped > 0) {
    text +=
        fmt::format("  {} more were skipped, as they would hit a finding again\n", counts.skipped);
  }
  if (counts.lost > 0) {
    text += fmt::format("  {} more were lost while they were being generated: {}\n", counts.lost,
                        printable(counts.cause_of_loss));
  }
  for (const auto& [verdict, example] : counts.examples) {
    text += fmt::format("  first {}: {}\n", verdict, printable(example));
  }
  return text;
}

ExitStatus Summary::status() const {
  if (std::ranges::any_of(harvest.findings, is_unknown) ||
      harvest.waiting > harvest.waiting_from_outside) {
    return ExitStatus::Findings;
  }
  return counts.judged_any() && shortfalls().empty() ? ExitStatus::Clean : ExitStatus::CannotJudge;
}

std::filesystem::path Summary::folder_of(const Finding& finding) const {
  const auto found = elsewhere.find(finding.id);
  return found == elsewhere.end() ? finding_folder(folder.value(), finding) : found->second;
}

std::string Summary::shortfalls() const {
  std::string text;
  for (const auto& [name, backend] : counts.backends) {
    if (counts.judged_share(backend) >= min_judged) continue;
    text += fmt::format("Too little was judged on {}: {} of {}, where --min-judged is {:g}.\n",
                        printable(name), backend.judged(),
                        counted(backend.tested() + counts.lost, "case"), min_judged);
  }
  return text;
}

Json Summary::json() const {
  Json json = {{"cases", counts.cases},
               {"cpu_seconds", std::round(cpu_time().count() * 100) / 100},
               {"verdicts", verdicts_json(counts.verdicts)},
               {"backends", backends_json(counts)},
               {"findings", Json::array()},
               {"fallbacks", counts.fallbacks},
               {"lost", counts.lost},
               {"skipped", counts.skipped},
               {"waiting", harvest.waiting},
               {"unfinished", harvest.unfinished},
               {"unconfirmed", harvest.unconfirmed}};
  if (seed) json["seed"] = *seed;
  for (const auto& [backend, lesson] : lessons) json["backends"][backend]["learnt"] = lesson.json();
  for (const Finding& finding : ranked(harvest.findings))
    json["findings"].push_back(this->json(finding));
  return json;
}

Json Summary::json(const Finding& finding) const {
  const Part culprit = finding.culprit.value_or(Part{});
  Json origins = Json::array();
  for (const Origin& place : places_of(finding)) {
    origins.push_back(
        {{"module", text_or_null(place.layer)}, {"file", place.file}, {"line", place.line}});
  }
  return {{"id", finding.id},
          {"backend", finding.backend},
          {"verdict", name_of(finding.judgement.verdict)},
          {"severity", name_of(severity_of(finding))},
          {"symptom", symptom_of(finding.judgement, finding.degree)},
          {"layer", text_or_null(finding.first_failing_layer.value_or(""))},
          {"culprit", text_or_null(culprit.name)},
          {"culprit_source", text_or_null(culprit.source)},
          {"needs", finding.needs},
          {"ops", finding.script ? Json() : Json(operator_count(finding.program))},
          {"reduced", !finding.unreduced},
          {"origins", std::move(origins)},
          {"hits", finding.hits},
          {"title", finding.title},
          {"status", name_of(finding.status)},
          {"earlier", finding.earlier.size()},
          {"evidence", text_or_null(finding.evidence)},
          {"releases", finding.releases},
          {"mark", name_of(finding.mark)},
          {"known", finding.known ? Json(*finding.known) : Json()},
          {"dir", folder ? Json(folder_of(finding).string()) : Json()}};
}

std::string Summary::text() const {
  std::string text = counts_text(counts);
  for (const auto& [backend, lesson] : lessons) text += lesson.text(printable(backend));
  const std::vector<Finding> findings = ranked(harvest.findings);
  if (!findings.empty()) {
    text += fmt::format("\n{}:\n", counted(findings.size(), "finding"));
    for (const Finding& finding : findings) text += finding_text(finding);
    text += '\n';
  } else if (harvest.waiting == 0) {
    text += counts.judged_any() ? "No findings.\n" : "Nothing could be judged.\n";
  }
  if (!folder) return text;
  const char* remedy = harvest.resumes ? "goes on with them" : "starts again";
  if (harvest.waiting > 0) {
    text += fmt::format("Not yet reduced: {}. The same command {}.\n",
                        counted(harvest.waiting, "failure"), remedy);
  }
  if (harvest.unfinished > 0) {
    text += fmt::format("Not fully reduced: {}. The same command {}.\n",
                        counted(harvest.unfinished, "finding"), remedy);
  }
  if (harvest.unconfirmed > 0) {
    text +=
        fmt::format("Not seen again in a fresh process: {}, kept in {}.\n",
                    counted(harvest.unconfirmed, "failure"), (*folder / "unconfirmed").string());
  }
  if (const auto first = std::ranges::find_if(findings, is_unknown); first != findings.end()) {
    text +=
        fmt::format("Open {} first; the repro.py beside it {}. {} has them all.\n",
                    (folder_of(*first) / "report.md").string(),
                    first->status == Status::Flaky ? "may not fail every time" : "shows the bug",
                    (*folder / "index.html").string());
  }
  return text;
}

ExitStatus Summary::print(bool as_json) const {
  fmt::print("{}", as_json ? json_document(json()) : text());
  flush_output();
  fmt::print(stderr, "{}", shortfalls());
  return status();
}

}  // namespace conformance
