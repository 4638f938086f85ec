#include "campaign/triage/finding_folder.h"

#include "campaign/triage/cause.h"
#include "program/files.h"
#include "program/json/case.h"
#include "reports/markdown.h"
#include "reports/reproducer.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;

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

void write_finding_files(const fs::path& folder, const Finding& finding) {
  if (!finding.program.steps.empty()) {
    write_file(folder / "case.json", print_case(finding.program));
    write_file(folder / "original.json", print_case(finding.original));
  }
  write_file(folder / "repro.py", reproducer(finding));
  write_file(folder / "report.md", markdown_report(finding));
}

void write_finding(const fs::path& folder, const Finding& finding) {
  // Files are written outside `findings`, so that nothing half done is ever seen there.
  const fs::path partial = folder.parent_path().parent_path() / ".partial";
  fs::remove_all(partial);
  write_finding_files(partial, finding);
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
