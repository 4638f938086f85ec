#include "campaign/triage/finding_folder.h"

#include "campaign/ledger.h"
#include "campaign/triage/cause.h"
#include "program/files.h"
#include "program/json/case.h"
#include "reports/markdown.h"
#include "reports/reproducer.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;

fs::path campaign_of(const fs::path& folder) { return folder.parent_path().parent_path(); }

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

std::map<std::string, std::string> finding_files(const Finding& finding) {
  std::map<std::string, std::string> files;
  if (!finding.program.steps.empty()) {
    files["case.json"] = print_case(finding.program);
    files["original.json"] = print_case(finding.original);
  }
  files["repro.py"] = reproducer(finding);
  if (auto test = regression_test(finding)) files["test.py"] = *std::move(test);
  files["report.md"] = markdown_report(finding);
  return files;
}

void write_finding_files(const fs::path& folder, const Finding& finding) {
  for (const auto& [name, contents] : finding_files(finding)) write_file(folder / name, contents);
}

void write_finding(const fs::path& folder, const Finding& finding) {
  Ledger ledger(campaign_of(folder));
  const std::map<std::string, std::string> files = finding_files(finding);
  if (fs::exists(folder)) {
    for (const auto& [name, contents] : files) ledger.write(folder / name, contents);
    return;
  }
  // Files are written outside `findings`, so that nothing half done is ever seen there.
  const fs::path partial = campaign_of(folder) / ".finding.partial";
  fs::remove_all(partial);
  for (const auto& [name, contents] : files) {
    ledger.record(name, contents);
    write_file(partial / name, contents);
  }
  fs::create_directories(folder.parent_path());
  fs::rename(partial, folder);
}

void write_duplicates(const Store& store, const Finding& finding) {
  const fs::path folder = finding_folder(store.folder(), finding) / "duplicates";
  const std::vector<Program> duplicates = store.duplicates(finding.id);
  if (duplicates.empty()) return;
  fs::create_directories(folder);
  Ledger ledger(store.folder());
  for (int number = 0; const Program& program : duplicates) {
    ledger.write(folder / (std::to_string(++number) + ".json"), print_case(program));
  }
}

void refresh_report(const fs::path& folder, const Finding& finding) {
  if (!fs::exists(folder)) return write_finding(folder, finding);
  Ledger ledger(campaign_of(folder));
  ledger.write(folder / "report.md", markdown_report(finding));
  if (const auto test = regression_test(finding)) ledger.write(folder / "test.py", *test);
}

}  // namespace conformance
