#include <algorithm>
#include <deque>

#include "campaign/folder.h"
#include "campaign/jobs.h"
#include "campaign/reducing/reduction.h"
#include "campaign/triage/finding_folder.h"
#include "campaign/workers/outside_causes.h"
#include "campaign/workers/worker.h"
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
    arguments.option("--time TIME", "Stop after this long; the same command then goes on",
                     [this](const std::string& text) { time_ = parse_duration(text); });
    arguments.option("--out DIR", "The campaign to add the finding to (conformance-out)", out_);
    arguments.option("--test COMMAND",
                     "Reduce while this exits with 0, in a folder that holds the candidate", test_);
    flags_.declare_targets(arguments);
    flags_.declare_jobs(arguments);
    arguments.flag("--json", "Print the summary as JSON", json_);
  }

  ExitStatus run() override {
    const Setup setup = flags_.resolve();
    return reduce(setup, file_.load(setup)).print(json_);
  }

 private:
  /// How far the reduction has come on one back end.
  struct Work {
    explicit Work(std::filesystem::path folder) : bookmark(std::move(folder)) {}

    Bookmark bookmark;
    std::optional<TestResult> verdict;
    bool is_done = false;
  };

  Summary reduce(const Setup& setup, const Subject& subject) {
    const Deadline end = time_ ? Deadline::after(*time_) : Deadline{};
    Store store(out_);
    Triage triage(setup, store, [&](const Finding& finding) { progress_.announce(finding); });
    for (const Target& target : setup.targets) {
      works_.emplace_back(store.folder() / "reducing" /
                          bookmark_name(subject, target, setup, test_));
    }
    const auto tick = [&] {
      progress_.tick();
      // A run that has achieved nothing goes on, or else a short one could be repeated for ever.
      const auto has_moved = [](const Work& work) { return work.bookmark.has_moved(); };
      if (end.passed() && std::ranges::any_of(works_, has_moved)) request_stop();
    };
    run_jobs(setup, 1, [&](Tester& tester) { lead(tester, subject, triage); }, tick);
    write_index(store, setup.known);
    return summarise(setup, subject, triage.harvest());
  }

  void lead(Tester& tester, const Subject& subject, Triage& triage) {
    const Setup& setup = tester.setup();
    triage.join(tester, Scope::OwnFailures);
    Crew crew(setup, tester.scratch());
    for (auto work = works_.begin(); const Target& target : setup.targets) {
      Workbench workbench(tester, crew, work->bookmark, [&](const std::string& left) {
        progress_.say("left: " + left);
        progress_.describe("reducing " + left);
      });
      reduce_subject({tester, target, subject, test_, workbench, triage, work->verdict,
                      [&](const std::string& text) { progress_.say("note: " + text); },
                      [&](const std::string& activity) { progress_.describe(activity); }});
      // Triage takes an interruption in its stride, and leaves the failure waiting.
      if (stop_requested()) return;
      work++->is_done = true;
    }
  }

  Summary summarise(const Setup& setup, const Subject& subject, Harvest harvest) {
    harvest.waiting = harvest.waiting_from_outside = harvest.unfinished = 0;
    harvest.resumes = true;
    Summary summary{.harvest = std::move(harvest), .folder = out_};
    for (auto target = setup.targets.begin(); Work& work : works_) {
      if (work.verdict) tally_.add(target->backend.name, *work.verdict, subject.name());
      ++target;
      // A back end that is done keeps its bookmark for as long as the command must be run again.
      if (works_.back().is_done) work.bookmark.clear();
      if (work.is_done || !work.bookmark.best()) continue;
      if (may_come_from_outside(work.bookmark.best()->judgement)) {
        summary.harvest.waiting = ++summary.harvest.waiting_from_outside;
        continue;
      }
      Finding& best = summary.harvest.findings.emplace_back(*work.bookmark.best());
      best.id = work.bookmark.folder().filename();
      best.unreduced = true;
      write_finding_files(work.bookmark.folder(), best);
      summary.elsewhere[best.id] = work.bookmark.folder();
      ++summary.harvest.unfinished;
    }
    if (works_.front().verdict) tally_.add_case();
    summary.counts = tally_.counts();
    return summary;
  }

  SetupFlags flags_;
  SubjectFile file_;
  std::optional<Seconds> time_;
  std::string out_ = default_campaign_folder;
  std::string test_;
  bool json_ = false;
  Tally tally_;
  Progress progress_{tally_};
  std::deque<Work> works_;
};

}  // namespace

std::unique_ptr<Command> reduce_command() { return std::make_unique<Reduce>(); }

}  // namespace conformance
