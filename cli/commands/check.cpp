#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "campaign/jobs.h"
#include "campaign/triage/draft.h"
#include "cli/progress.h"
#include "cli/setup_flags.h"
#include "cli/subject_file.h"
#include "cli/summary.h"
#include "program/json/layout.h"
#include "program/json/results.h"

namespace conformance {
namespace {

class CheckCase : public Command {
 public:
  std::string_view name() const override { return "check"; }
  std::string_view purpose() const override { return "Judge one case or script"; }

  void declare(Arguments& arguments) override {
    file_.declare(arguments);
    flags_.declare_targets(arguments);
    arguments.flag("--json", "Print the summary as JSON", json_);
  }

  ExitStatus run() override {
    const Setup setup = flags_.resolve();
    const Subject subject = file_.load(setup);
    Tally tally;
    Harvest harvest;
    std::string lines;
    Json judged = Json::array();
    const auto check = [&](Tester& tester) {
      for (const Target& target : setup.targets) {
        const auto [result, script_finding] = subject.test(tester, target);
        const Judgement& judgement = result.judgement;
        tally.add(target.backend.name, result, subject.name());
        lines += fmt::format("{}: {}{}{}\n", target.backend.name, judgement.verdict,
                             judgement.detail.empty() ? "" : ": ", printable(judgement.detail));
        for (Json share : to_json(judgement).value("judged", Json::array())) {
          share["backend"] = target.backend.name;
          judged.push_back(std::move(share));
        }
        if (script_finding) {
          SubjectFile::explain(*script_finding);
          harvest.findings.push_back(*script_finding);
        } else if (is_failure(judgement.verdict)) {
          harvest.findings.push_back(
              unreduced_finding(tester, target, subject.program(), judgement, subject.name()));
        }
      }
      tally.add_case();
    };
    run_jobs(setup, 1, check, [] {});

    const Summary summary{tally.counts(), harvest};
    if (json_) {
      Json json = summary.json();
      json["judged"] = std::move(judged);
      fmt::print("{}", json_document(json));
      return summary.status();
    }
    fmt::print("{}", lines);
    for (const Finding& finding : harvest.findings) {
      if (finding.known) fmt::print("Known on {}: {}\n", finding.backend, *finding.known);
    }
    if (summary.status() == ExitStatus::Findings) {
      const bool shrinks = !std::ranges::all_of(
          harvest.findings, [](const Finding& finding) { return finding.script.has_value(); });
      fmt::print("`conformance reduce`, with the same arguments, {}writes a report.\n",
                 shrinks ? "shrinks it and " : "");
    }
    return summary.status();
  }

 private:
  SetupFlags flags_;
  SubjectFile file_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<CheckCase>(); }

}  // namespace conformance
