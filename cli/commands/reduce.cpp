#include <algorithm>

#include "campaign/jobs.h"
#include "cli/progress.h"
#include "cli/setup_flags.h"
#include "cli/summary.h"
#include "program/json/case.h"

namespace conformance {
namespace {

class Reduce : public Command {
 public:
  std::string_view name() const override { return "reduce"; }
  std::string_view purpose() const override { return "Shrink a failing case to a finding"; }

  void declare(Arguments& arguments) override {
    arguments.positional("FILE", "A JSON case", file_);
    arguments.option("--out DIR", "The campaign to add the finding to (conformance-out)", out_);
    flags_.declare_targets(arguments);
    arguments.flag("--json", "Print the summary as JSON", json_);
  }

  ExitStatus run() override { return reduce(flags_.resolve(), load_case(file_)).print(json_); }

 private:
  Summary reduce(const Setup& setup, const Program& program) const {
    Store store(out_);
    Tally tally;
    Progress progress(tally);
    Triage triage(setup, store, [&](const Finding& finding) { progress.announce(finding); });
    const std::string source = std::filesystem::path(file_).filename();
    const auto job = [&](Tester& tester) {
      triage.join(tester, Scope::OwnFailures);
      for (const Target& target : setup.targets) {
        const TestResult result = tester.test(program, target);
        tally.add(result, source);
        if (!is_failure(result.judgement.verdict)) continue;
        triage.submit(tester, target, program, result.judgement, source);
      }
      tally.add_case();
      triage.finish(tester);
    };
    run_jobs(setup, 1, job, [&] { progress.tick(); });
    return {tally.counts(), triage.harvest(), out_};
  }

  SetupFlags flags_;
  std::string file_;
  std::string out_ = default_campaign_folder;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> reduce_command() { return std::make_unique<Reduce>(); }

}  // namespace conformance
