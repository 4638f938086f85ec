#include <fmt/format.h>

#include "campaign/folder.h"
#include "campaign/jobs.h"
#include "campaign/triage/confirm.h"
#include "campaign/triage/interestingness.h"
#include "cli/progress.h"
#include "cli/setup_flags.h"
#include "cli/subject_file.h"
#include "cli/summary.h"

namespace conformance {
namespace {

class Reduce : public Command {
 public:
  std::string_view name() const override { return "reduce"; }
  std::string_view purpose() const override {
    return "Shrink a failing case or script to a finding";
  }

  void declare(Arguments& arguments) override {
    file_.declare(arguments);
    arguments.option("--out DIR", "The campaign to add the finding to (conformance-out)", out_);
    arguments.option("--test COMMAND",
                     "Reduce while this exits with 0, in a folder that holds the candidate", test_);
    flags_.declare_targets(arguments);
    arguments.flag("--json", "Print the summary as JSON", json_);
  }

  ExitStatus run() override {
    const Setup setup = flags_.resolve();
    return reduce(setup, file_.load(setup)).print(json_);
  }

 private:
  Summary reduce(const Setup& setup, const Subject& subject) {
    Store store(out_);
    Progress progress(tally_);
    Triage triage(setup, store, [&](const Finding& finding) { progress.announce(finding); });
    const auto job = [&](Tester& tester) {
      triage.join(tester, Scope::OwnFailures);
      for (const Target& target : setup.targets) submit(tester, target, subject, triage);
      tally_.add_case();
      triage.finish(tester);
    };
    run_jobs(setup, 1, job, [&] { progress.tick(); });
    write_index(store, setup.known);
    return {tally_.counts(), triage.harvest(), out_};
  }

  void submit(Tester& tester, const Target& target, const Subject& subject, Triage& triage) {
    const auto adopt = [&](Finding finding) {
      finding.versions = tester.link(target).versions(tester.deadline());
      triage.adopt(target, std::move(finding));
    };
    if (!test_.empty()) {
      const Finding finding = reduce_by_command(tester, target, subject, test_);
      tally_.add(target.backend.name, {finding.judgement}, subject.name());
      adopt(finding);
      return;
    }
    const auto [result, script_finding, parting] = subject.test(tester, target);
    tally_.add(target.backend.name, result, subject.name());
    if (script_finding) {
      SubjectFile::explain(*script_finding);
      if (script_finding->own_reproducer && refute(tester, target, *script_finding)) {
        fmt::print(stderr,
                   "note: its repro.py does not show that by itself; `conformance check` on the "
                   "script does\n");
      }
      adopt(*script_finding);
    } else if (is_failure(result.judgement.verdict)) {
      triage.submit(tester, target, subject.program(), result.judgement, subject.name());
    }
  }

  SetupFlags flags_;
  SubjectFile file_;
  std::string out_ = default_campaign_folder;
  std::string test_;
  bool json_ = false;
  Tally tally_;
};

}  // namespace

std::unique_ptr<Command> reduce_command() { return std::make_unique<Reduce>(); }

}  // namespace conformance
