#include "campaign/reducing/reduction.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "campaign/reducing/script_search.h"
#include "campaign/triage/cause.h"
#include "campaign/triage/confirm.h"
#include "campaign/triage/draft.h"
#include "campaign/triage/interestingness.h"
#include "program/files.h"

namespace conformance {
namespace {

class Reducer : private Reduction {
 public:
  explicit Reducer(const Reduction& reduction) : Reduction(reduction) {}

  void run() {
    if (const std::optional<Finding> best = workbench.bookmark().best()) {
      note(fmt::format("going on from {}", workbench.bookmark().folder().string()));
      verdict = {best->judgement};
      if (resume(*best)) return;
      note("that does not fail any more, so the reduction starts again");
      verdict.reset();
      workbench.bookmark().clear();
    }
    start();
  }

 private:
  /// Returns false if the best so far no longer fails.
  bool resume(const Finding& best) {
    if (!command.empty()) return reduce_with_command(best);
    if (best.script) return reduce_source(best, workbench.bookmark().draft());
    const Judgement again = tester.test(best.program, target).judgement;
    if (!same_failure(best.judgement, again)) return false;
    Finding failure = draft_finding(tester, target, best.program, again, best.source);
    failure.original = best.original;
    failure.origins = best.origins;
    reduce_program(failure);
    return true;
  }

  void start() {
    if (!command.empty()) {
      expect_interesting(tester, target, subject, command);
      reduce_with_command(failure_of_program(accepted_by_command()));
      return;
    }
    // The user expects a failure, and it may be one that only the stock toolchain has.
    auto [result, script, parting] = subject.test(tester, target.with(StockToolchain::Always),
                                                  {.locates = true, .narrate = narrate});
    verdict = result;
    if (!is_failure(result.judgement.verdict)) return;
    if (script || is_better_edited(subject.program())) {
      Finding failure =
          script.value_or(draft_finding(tester, target, {}, result.judgement, subject.name()));
      failure.script = read_file(subject.command().path);
      failure.program = failure.original = {};
      if (parting) failure.origins = {{"", parting->module, parting->file, parting->line}};
      workbench.bookmark().keep(failure);
      if (reduce_source(failure, "")) return;
      if (script) {
        note("a copy of the script does not fail in the same way each time, so it is kept whole");
        return adopt_script(std::move(failure));
      }
    }
    reduce_program(failure_of_program(result.judgement));
  }

  /// One edit of a model takes out what many edits of its program would.
  bool is_better_edited(const Program& program) {
    return subject.is_script() && tester.declaration(target).answers.contains(Request::Scripts) &&
           !is_small(program);
  }

  Finding failure_of_program(const Judgement& judgement) {
    Finding failure = draft_finding(tester, target, subject.program(), judgement, subject.name());
    failure.origins = subject.capture().origins;
    return failure;
  }

  bool reduce_with_command(const Finding& failure) {
    verdict = {failure.judgement};
    const auto finding = reduce_by_command(tester, target, subject, command, failure, workbench);
    if (!finding) return false;
    verdict = {finding->judgement};
    adopt(cause_of(*finding), *finding);
    return true;
  }

  /// Without a draft, it starts from the user's own script.
  bool reduce_source(const Finding& failure, std::string draft) {
    if (draft.empty()) {
      const std::string suspect = failure.origins.empty() ? "" : failure.origins.front().layer;
      draft = first_draft(tester, subject.command(), suspect).value_or("");
    }
    const std::optional<Finding> finding =
        draft.empty() ? std::nullopt : reduce_script(tester, target, workbench, failure, draft);
    if (finding) finding->script ? adopt_script(*finding) : reduce_program(*finding);
    return finding.has_value();
  }

  void reduce_program(const Finding& failure) {
    workbench.keep_program(failure);
    triage.submit(tester, target, failure);
    triage.finish(tester, &workbench);
  }

  void adopt_script(Finding finding) {
    if (refute(tester, target, finding)) {
      note("its repro.py does not show the failure by itself; `conformance check` on it does");
    }
    // It keeps the id that `check` gives the whole script.
    Finding whole = finding;
    whole.script = read_file(subject.command().path);
    adopt(cause_of(whole), std::move(finding));
  }

  void adopt(const std::string& cause, Finding finding) {
    finding.versions = tester.link(target).versions(tester.deadline());
    triage.adopt(target, cause, std::move(finding));
  }
};

}  // namespace

void reduce_subject(const Reduction& reduction) { Reducer(reduction).run(); }

std::string bookmark_name(const Subject& subject, const Target& target, const Setup& setup,
                          const std::string& command) {
  const ScriptCommand& file = subject.command();
  return id_of(fmt::format("{} {} {} {} {:?} {} {}", subject.name(), file.arguments,
                           target.backend.name, target.options, command, setup.python.string(),
                           read_file(file.path)));
}

}  // namespace conformance
