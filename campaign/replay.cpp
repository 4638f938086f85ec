#include "campaign/replay.h"

#include "campaign/scripts/judge_script.h"
#include "campaign/triage/cause.h"
#include "program/error.h"
#include "program/files.h"

namespace conformance {
namespace {

constexpr int attempts = 3;

TestResult test_once(Tester& tester, const Target& target, const Finding& finding) {
  if (!finding.earlier.empty()) {
    TestResult result = tester.test_after(finding.earlier, finding.program, target);
    // The next finding must not inherit what these cases have done to the process.
    tester.restart(target);
    return result;
  }
  if (!finding.script) return tester.test(finding.program, target);
  const auto script = tester.scratch().unique_path("script") / "repro.py";
  write_file(script, *finding.script);
  try {
    const Capture eager = capture_script(script, tester.setup(), tester.scratch());
    return {judge_script(script, eager, target, tester.setup(), tester.scratch()).judgement};
  } catch (const UserError& error) {
    // It ran once, so it now lacks something, such as a module that lay beside it.
    throw EnvironmentError(error.what());
  }
}

std::string release_of(const Declaration& declaration, const Target& target) {
  if (!declaration.release.empty()) return declaration.release;
  for (const char* package : {"torch", "jaxlib"}) {
    if (declaration.environment.contains(package))
      return package + (" " + declaration.environment.at(package));
  }
  return target.backend.name.substr(0, target.backend.name.find(':'));
}

}  // namespace

Replay replay(Tester& tester, const Target& target, const Finding& finding) {
  Replay replay{release_of(tester.declaration(target), target)};
  int passes = 0;
  int failures = 0;
  bool same = false;
  // A hang, a script and a process of its own are too slow to repeat.
  const bool slow =
      finding.script || !finding.earlier.empty() || finding.judgement.verdict == Verdict::Timeout;
  for (int attempt = 0; attempt < (slow ? 1 : attempts); ++attempt) {
    const TestResult result = test_once(tester, target, finding);
    if (failures == 0) replay.result = result;
    passes += result.judgement.verdict == Verdict::Pass ? 1 : 0;
    failures += is_failure(result.judgement.verdict) ? 1 : 0;
    same |= same_failure(finding.judgement, result.judgement);
  }
  if (failures > 0) {
    replay.recurrence = passes > 0 ? Recurrence::Flaky
                        : same     ? Recurrence::Fails
                                   : Recurrence::FailsOtherwise;
  } else if (passes > 0) {
    replay.recurrence = Recurrence::Passes;
  }
  return replay;
}

Status status_after(Status before, Recurrence recurrence) {
  switch (recurrence) {
    case Recurrence::Fails:
    case Recurrence::FailsOtherwise:
      if (before == Status::Fixed) return Status::Regressed;
      return before == Status::Flaky ? Status::SeenAgain : before;
    case Recurrence::Flaky: return Status::Flaky;
    case Recurrence::Passes: return Status::Fixed;
    case Recurrence::Unjudged: break;
  }
  return before;
}

}  // namespace conformance
