#include <fmt/format.h>

#include "campaign/jobs.h"
#include "campaign/shrink.h"
#include "cli/progress.h"
#include "cli/setup_flags.h"
#include "cli/summary.h"
#include "program/json/case.h"

namespace conformance {
namespace {

class CheckCase : public Command {
 public:
  std::string_view name() const override { return "check"; }
  std::string_view purpose() const override { return "Judge one case"; }

  void declare(Arguments& arguments) override {
    arguments.positional("FILE", "A JSON case", file_);
    flags_.declare_targets(arguments);
    arguments.flag("--json", "Print the summary as JSON", json_);
  }

  ExitStatus run() override {
    const Setup setup = flags_.resolve();
    const Program program = load_case(file_);
    Tally tally;
    Harvest harvest;
    std::string lines;
    const auto check = [&](Tester& tester) {
      for (const Target& target : setup.targets) {
        const TestResult result = tester.test(program, target);
        const Judgement& judgement = result.judgement;
        tally.add(result, file_);
        lines += fmt::format("{}: {}{}{}\n", target.backend.name, judgement.verdict,
                             judgement.detail.empty() ? "" : ": ", printable(judgement.detail));
        if (!is_failure(judgement.verdict)) continue;
        harvest.findings.push_back(unreduced_finding(tester, target, program, judgement, file_));
      }
      tally.add_case();
    };
    run_jobs(setup, 1, check, [] {});

    const Summary summary{tally.counts(), harvest};
    if (json_) return summary.print(true);
    fmt::print("{}", lines);
    for (const Finding& finding : harvest.findings) {
      if (finding.known) fmt::print("Known on {}: {}\n", finding.backend, *finding.known);
    }
    if (summary.status() == ExitStatus::Findings) {
      fmt::print(
          "`conformance reduce`, with the same arguments, shrinks it and writes a report.\n");
    }
    return summary.status();
  }

 private:
  SetupFlags flags_;
  std::string file_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<CheckCase>(); }

}  // namespace conformance
