#include "campaign/replay.h"

#include <algorithm>

#include <fmt/format.h>

#include "campaign/scripts/judge_script.h"
#include "campaign/triage/cause.h"
#include "program/error.h"
#include "program/files.h"

namespace conformance {
namespace {

constexpr int attempts = 3;
/// The entry of an environment that says how a compiler differs from its release.
constexpr const char* build_key = "build";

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
    return {judge_script({script}, target, tester.setup(), tester.scratch()).judgement};
  } catch (const UserError& error) {
    // It ran once, so it now lacks something, such as a module that lay beside it.
    throw EnvironmentError(error.what());
  }
}

std::string release_of(const Declaration& declaration, const Target& target) {
  if (!declaration.release.empty()) return declaration.release;
  // The protocol lets a worker name nothing but its versions.
  for (const char* package : {"torch", "jaxlib"}) {
    if (declaration.environment.contains(package))
      return package + (" " + declaration.environment.at(package));
  }
  return target.backend.name.substr(0, target.backend.name.find(':'));
}

std::string overrides_of(const Target& target, const Finding& finding) {
  std::string text;
  for (const auto& [key, value] : target.options) {
    const auto own = finding.options.find(key);
    if (own != finding.options.end() && own->second == value) continue;
    text += fmt::format("{}{}={}", text.empty() ? " with " : ", ", key, value);
  }
  return text;
}

Replay untried(const Declaration& declaration, const Target& target, const Finding& finding) {
  const auto build = declaration.environment.find(build_key);
  Replay replay{.release = release_of(declaration, target),
                .is_own_build = build != declaration.environment.end(),
                .overrides = overrides_of(target, finding)};
  if (replay.is_own_build) replay.release += fmt::format(" ({})", build->second);
  replay.release += replay.overrides;
  return replay;
}

}  // namespace

Replay replay(Tester& tester, const Target& target, const Finding& finding) {
  Replay replay = untried(tester.declaration(target), target, finding);
  int passes = 0;
  int failures = 0;
  bool same = false;
  // A hang, a script and a process of its own are too slow to repeat.
  const bool slow =
      finding.script || !finding.earlier.empty() || finding.judgement.verdict == Verdict::Timeout;
  for (int attempt = 0; attempt < (slow ? 1 : attempts); ++attempt) {
    const TestResult result = test_once(tester, target.with(StockToolchain::Always), finding);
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

bool decides_status(const Replay& replay, const std::vector<std::string>& targets) {
  // An identity is JSON, where these quotes can stand only around a key.
  const auto is_own_build = [key = fmt::format("\"{}\":", build_key)](const std::string& target) {
    return target.find(key) != target.npos;
  };
  return replay.overrides.empty() &&
         (!replay.is_own_build || std::ranges::all_of(targets, is_own_build));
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
