#include "campaign/triage/confirm.h"

#include <fmt/format.h>

#include "campaign/triage/cause.h"
#include "campaign/triage/finding_folder.h"
#include "reports/reproducer.h"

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
  if (judgement.verdict == Verdict::Mismatch) return mentions("AssertionError");
  if (judgement.verdict == Verdict::Timeout) {
    return ending.cause == Ending::Cause::TimeLimit || mentions("Timeout");
  }
  if (error_signature(judgement)) return mentions(judgement.failure->type);
  // The script limits itself, so its allocation fails before it can be stopped.
  if (judgement.failure->type == "memory limit" &&
      (mentions("MemoryError") || mentions("allocate memory") || mentions("bad_alloc"))) {
    return true;
  }
  return failure_of(ending).type == judgement.failure->type;
}

}  // namespace

std::optional<std::string> refute(Tester& tester, const Target& target, const Finding& finding) {
  const fs::path folder = tester.scratch().unique_path("finding");
  write_finding_files(folder, finding);
  const Ending ending = tester.run_reproducer(folder / "repro.py", finding, target);
  fs::remove_all(folder);
  if (shows(ending, finding)) return std::nullopt;
  return fmt::format("repro.py: {}\n{}", failure_of(ending).message, ending.log);
}

}  // namespace conformance
