#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "campaign/jobs.h"
#include "campaign/triage/draft.h"
#include "cli/progress.h"
#include "cli/setup_flags.h"
#include "cli/shares.h"
#include "cli/subject_file.h"
#include "cli/summary.h"
#include "program/json/layout.h"
#include "program/json/results.h"
#include "program/output.h"
#include "reports/markup.h"

namespace conformance {
namespace {

/// What one back end made of the subject.
struct Checked {
  std::string backend;
  Judgement judgement;
  std::optional<Parting> parting;
};

std::string describe(const Parting& parting) {
  return fmt::format("values first part in {}{}{}, at {}:{}",
                     parting.is_in_backward ? "the backward of " : "", parting.operation,
                     parting.module.empty() ? "" : " of module " + parting.module, parting.file,
                     parting.line);
}

void print(const Checked& checked, bool is_script) {
  const Judgement& judgement = checked.judgement;
  const std::string caveat = judgement.verdict == Verdict::Pass ? caveat_of(judgement.judged) : "";
  const std::string detail = judgement.detail.empty() ? caveat : printable(judgement.detail);
  fmt::print("{}: {}{}{}\n", checked.backend, judgement.verdict, detail.empty() ? "" : ": ",
             detail);
  if (checked.parting) fmt::print("  {}\n", printable(describe(*checked.parting)));
  if (is_script || !caveat.empty()) {
    flush_output();
    std::fputs(share_table(judgement.judged).c_str(), stderr);
  }
}

Json json_of(const Summary& summary, const std::vector<Checked>& all) {
  Json json = summary.json();
  json["judged"] = json["partings"] = Json::array();
  for (const auto& [backend, judgement, parting] : all) {
    for (Json share : to_json(judgement).value("judged", Json::array())) {
      share["backend"] = backend;
      json["judged"].push_back(std::move(share));
    }
    if (!parting) continue;
    json["partings"].push_back({{"backend", backend},
                                {"module", parting->module},
                                {"file", parting->file},
                                {"line", parting->line},
                                {"operation", parting->operation},
                                {"backward", parting->is_in_backward}});
  }
  return json;
}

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
    const std::vector<Checked> all = check(setup, subject);
    const Summary summary{tally_.counts(), harvest_};
    if (json_) {
      fmt::print("{}", json_document(json_of(summary, all)));
      return summary.status();
    }
    for (const Checked& checked : all) print(checked, subject.is_script());
    for (const Finding& finding : harvest_.findings) {
      if (finding.known) fmt::print("Known on {}: {}\n", finding.backend, *finding.known);
    }
    if (summary.status() == ExitStatus::Findings) {
      fmt::print(
          "`conformance reduce`, with the same arguments, shrinks it and writes a report.\n");
    }
    return summary.status();
  }

 private:
  std::vector<Checked> check(const Setup& setup, const Subject& subject) {
    std::vector<Checked> all;
    Progress progress(tally_);
    const auto job = [&](Tester& tester) {
      for (const Target& target : setup.targets) {
        const std::string& backend = target.backend.name;
        const auto narrate = [&](const std::string& activity) {
          progress.describe(fmt::format("{}: {}", backend, activity));
        };
        narrate("running");
        // The user asks what their own compiler makes of this one program.
        const Target asked = target.options.contains(toolchain_switch)
                                 ? target
                                 : target.with(StockToolchain::Always);
        const auto [result, script_finding, parting] =
            subject.test(tester, asked, {.locates = true, .narrate = narrate});
        tally_.add(backend, result, subject.name());
        if (!result.note.empty()) progress.say(fmt::format("{}: {}", backend, result.note));
        all.push_back({backend, result.judgement, parting});
        if (script_finding) {
          harvest_.findings.push_back(*script_finding);
        } else if (is_failure(result.judgement.verdict)) {
          harvest_.findings.push_back(unreduced_finding(tester, target, subject.program(),
                                                        result.judgement, subject.name()));
        }
      }
      tally_.add_case();
    };
    run_jobs(setup, 1, job, [&] { progress.tick(); });
    return all;
  }

  SetupFlags flags_;
  SubjectFile file_;
  bool json_ = false;
  Tally tally_;
  Harvest harvest_;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<CheckCase>(); }

}  // namespace conformance
