#include "cli/summary.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "campaign/triage/finding_folder.h"
#include "cli/progress.h"
#include "program/json/layout.h"

namespace conformance {
namespace {

bool is_unknown(const Finding& finding) { return !finding.known; }

std::string finding_text(const Finding& finding) {
  return fmt::format("  {}  {}: {} on {}, {}, {}{}\n          {}\n", finding.id, finding.status,
                     finding.judgement.verdict, finding.backend,
                     counted(operator_count(finding.program), "operator"),
                     counted(finding.hits, "hit"),
                     finding.known ? ", known: " + *finding.known : "", printable(finding.title));
}

}  // namespace

std::string counts_text(const Counts& counts) {
  std::string text =
      fmt::format("{} in {:.1f} CPU-seconds", counted(counts.cases, "case"), cpu_time().count());
  text += counts.verdicts.empty() ? "\n" : fmt::format(": {}\n", verdict_list(counts));
  if (counts.fallbacks > 0) {
    text += fmt::format("  {} left some statement to eager kernels\n", counts.fallbacks);
  }
  if (counts.skipped > 0) {
    text +=
        fmt::format("  {} more were skipped, as they would hit a finding again\n", counts.skipped);
  }
  if (counts.lost > 0) {
    text += fmt::format("  eager died while {} more were being generated\n", counts.lost);
  }
  for (const auto& [verdict, example] : counts.examples) {
    text += fmt::format("  first {}: {}\n", verdict, printable(example));
  }
  return text;
}

ExitStatus Summary::status() const {
  if (std::ranges::any_of(harvest.findings, is_unknown)) return ExitStatus::Findings;
  return counts.judged_any() ? ExitStatus::Clean : ExitStatus::CannotJudge;
}

Json Summary::json() const {
  Json json = {{"cases", counts.cases},
               {"cpu_seconds", std::round(cpu_time().count() * 100) / 100},
               {"verdicts", Json::object()},
               {"findings", Json::array()},
               {"fallbacks", counts.fallbacks},
               {"lost", counts.lost},
               {"skipped", counts.skipped},
               {"waiting", harvest.waiting},
               {"unfinished", harvest.unfinished},
               {"unconfirmed", harvest.unconfirmed}};
  if (seed) json["seed"] = *seed;
  for (const auto& [verdict, count] : counts.verdicts) json["verdicts"][name_of(verdict)] = count;
  for (const Finding& finding : harvest.findings) json["findings"].push_back(this->json(finding));
  return json;
}

Json Summary::json(const Finding& finding) const {
  return {{"id", finding.id},
          {"backend", finding.backend},
          {"verdict", name_of(finding.judgement.verdict)},
          {"ops", operator_count(finding.program)},
          {"hits", finding.hits},
          {"title", finding.title},
          {"status", name_of(finding.status)},
          {"releases", finding.releases},
          {"known", finding.known ? Json(*finding.known) : Json()},
          {"dir", folder ? Json(finding_folder(*folder, finding).string()) : Json()}};
}

std::string Summary::text() const {
  std::string text = counts_text(counts);
  const std::vector<Finding>& findings = harvest.findings;
  if (!findings.empty()) {
    text += fmt::format("\n{}:\n", counted(findings.size(), "finding"));
    for (const Finding& finding : findings) text += finding_text(finding);
    text += '\n';
  } else {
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
    text += fmt::format("Open {} first; the repro.py beside it shows the bug. {} has them all.\n",
                        (finding_folder(*folder, *first) / "report.md").string(),
                        (*folder / "index.html").string());
  }
  return text;
}

ExitStatus Summary::print(bool as_json) const {
  fmt::print("{}", as_json ? json_document(json()) : text());
  return status();
}

}  // namespace conformance
