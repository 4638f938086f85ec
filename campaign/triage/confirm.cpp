#include "campaign/triage/confirm.h"

#include <fmt/format.h>

#include "campaign/triage/cause.h"
#include "campaign/triage/finding_folder.h"
#include "campaign/triage/near_variants.h"
#include "campaign/workers/launch.h"
#include "program/caller.h"
#include "reports/reproducer.h"
#include "reports/tolerances.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;

/// Whether the script failed for the finding's reason, and not through a fault of its own.
bool shows(const Ending& ending, const Finding& finding) {
  const Judgement& judgement = finding.judgement;
  const bool exited = ending.cause == Ending::Cause::Exit;
  if (exited && ending.code == 0) return false;
  if (reproducer_runs_conformance(finding)) {
    return exited && ending.code == 1 && ending.log.find("Traceback") == std::string::npos;
  }
  const auto mentions = [&](const std::string& text) {
    return ending.log.find(text) != std::string::npos;
  };
  // A traceback quotes the line, and so its comment.
  if (mentions(eager_is_fine)) return false;
  if (judgement.verdict == Verdict::Mismatch) return mentions("AssertionError");
  if (judgement.verdict == Verdict::Timeout) {
    return ending.cause == Ending::Cause::TimeLimit || mentions("Timeout");
  }
  if (error_signature(judgement)) {
    // A back end's own script may word its error as it likes.
    return finding.own_reproducer ? mentions(judgement.failure->type)
                                  : tells_of(ending.log, *judgement.failure);
  }
  // The script limits itself, so its allocation fails before it can be stopped.
  if (judgement.failure->type == "memory limit" &&
      (mentions("MemoryError") || mentions("allocate memory") || mentions("bad_alloc"))) {
    return true;
  }
  return failure_of(ending).type == judgement.failure->type;
}

Ending run_reproducer(Tester& tester, const Target& target, const fs::path& script,
                      const Finding& finding, Launch launch) {
  Limits limits = tester.limits(target);
  CommandLine command = reproducer_command(script, target, tester.setup(), limits);
  // The error's name is looked for in it, and a C++ backtrace or a compiler's output may follow.
  command.log_bytes = 1 << 20;
  command.environment.merge(Switches(tester.declaration(target).reproducer_variables));
  const bool runs_conformance = reproducer_runs_conformance(finding);
  // A fork has read the key of its caches already, and could not share it with another process.
  const bool may_fork = !runs_conformance && !caller_does(finding.program, second_process);
  if (launch == Launch::Fork && may_fork && tester.link(target).worker().is_fork()) {
    command = in_fork(std::move(command), target.backend.name);
  }
  Process process(command, tester.scratch());
  limits.time *= 1 + finding.earlier.size();
  // It must also start up. One that runs the compiler itself has hung if it takes longer.
  const Limits overhead = overhead_limits(tester.setup());
  limits.time += runs_conformance ? overhead.time : Seconds(60);
  if (runs_conformance) limits.memory = overhead.memory;
  return process.wait(limits, tester.deadline());
}

}  // namespace

void prepare_report(Tester& tester, const Target& target, Finding& finding) {
  BackendLink& link = tester.link(target);
  finding.versions = link.versions(tester.deadline());
  if (finding.script) return;
  // The other near variants wait for the end of its reduction.
  if (finding.near_variants.empty() && finding.earlier.empty()) {
    finding.near_variants = try_peers(tester, target, finding.program);
  }
  const std::optional<Expectation> expectation = has_wrong_elements(finding.judgement)
                                                     ? tester.reference().expect(finding.program)
                                                     : std::nullopt;
  finding.wrong_tensor =
      expectation ? wrong_tensor_of(*expectation, finding.judgement) : std::nullopt;
  // A worker that died or hung on the program would only do so again.
  const bool can_be_asked =
      finding.earlier.empty() && !finding.needs_worker && !ends_worker(finding.judgement);
  finding.own_reproducer =
      can_be_asked ? link.reproducer(finding.program, finding.judgement, target, tester.deadline())
                   : std::nullopt;
}

std::optional<std::string> refute(Tester& tester, const Target& target, const Finding& finding,
                                  Launch launch) {
  const fs::path folder = tester.scratch().unique_path("finding");
  write_finding_files(folder, finding);
  const Ending ending = run_reproducer(tester, target, folder / "repro.py", finding, launch);
  fs::remove_all(folder);
  if (shows(ending, finding)) return std::nullopt;
  return fmt::format("repro.py: {}\n{}", failure_of(ending).message, ending.log);
}

}  // namespace conformance
