#include "campaign/triage/finding_folder.h"

#include <fmt/format.h>

#include "campaign/triage/cause.h"
#include "program/files.h"
#include "program/json/case.h"
#include "reports/markdown.h"
#include "reports/reproducer.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;

void write_files(const fs::path& folder, const Finding& finding) {
  if (!finding.program.steps.empty()) {
    write_file(folder / "case.json", print_case(finding.program));
    write_file(folder / "original.json", print_case(finding.original));
  }
  write_file(folder / "repro.py", reproducer(finding));
  write_file(folder / "report.md", markdown_report(finding));
}

/// Whether the script failed for the finding's reason, and not through a fault of its own.
bool shows(const Ending& ending, const Target& target, const Finding& finding) {
  const Judgement& judgement = finding.judgement;
  const bool exited = ending.cause == Ending::Cause::Exit;
  if (exited && ending.code == 0) return false;
  // The other back ends' scripts pass on the status of `conformance check`.
  if (target.backend.launch != Launch::Python && !finding.own_reproducer) {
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

std::string fresh_id(const Store& store, const std::string& cause) {
  const std::string digest = digest_of(cause);
  std::string id = digest.substr(0, id_length);
  while (store.has_finding(id)) id += digest.at(id.size());
  return id;
}

fs::path finding_folder(const fs::path& campaign, const Finding& finding) {
  return campaign / "findings" / finding.id;
}

std::optional<std::string> refute(Tester& tester, const Target& target, const Finding& finding) {
  const fs::path folder = tester.scratch().unique_path("finding");
  write_files(folder, finding);
  const Ending ending = tester.run_reproducer(folder / "repro.py", target);
  fs::remove_all(folder);
  if (shows(ending, target, finding)) return std::nullopt;
  return fmt::format("repro.py: {}\n{}", failure_of(ending).message, ending.log);
}

void write_finding(const fs::path& folder, const Finding& finding) {
  // Files are written outside `findings`, so that nothing half done is ever seen there.
  const fs::path partial = folder.parent_path().parent_path() / ".partial";
  fs::remove_all(partial);
  write_files(partial, finding);
  if (!fs::exists(folder)) {
    fs::create_directories(folder.parent_path());
    fs::rename(partial, folder);
    return;
  }
  for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(partial), {})) {
    fs::rename(file, folder / file.filename());
  }
  fs::remove(partial);
}

void refresh_report(const fs::path& folder, const Finding& finding) {
  if (!fs::exists(folder)) {
    write_finding(folder, finding);
    return;
  }
  const fs::path partial = folder.parent_path().parent_path() / ".report.md";
  write_file(partial, markdown_report(finding));
  fs::rename(partial, folder / "report.md");
}

}  // namespace conformance
