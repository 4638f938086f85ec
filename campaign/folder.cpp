#include "campaign/folder.h"

#include <fmt/format.h>

#include "campaign/bundling.h"
#include "campaign/finding_folder.h"
#include "program/error.h"
#include "program/files.h"
#include "reports/html/page.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;

std::map<std::string, std::string> accuracy_maps(const fs::path& folder) {
  std::map<std::string, std::string> maps;
  std::error_code absent;
  for (const fs::path& path : fs::directory_iterator(folder / "accuracy", absent)) {
    if (path.extension() == ".svg") maps[path.stem()] = read_file(path);
  }
  return maps;
}

void copy_missing(const fs::path& from, const fs::path& to) {
  if (!fs::exists(from)) return;
  fs::create_directories(to);
  fs::copy(from, to, fs::copy_options::recursive | fs::copy_options::skip_existing);
}

}  // namespace

void expect_campaign(const fs::path& folder) {
  if (fs::exists(folder / "campaign.db") || !device_results(folder).empty()) return;
  throw UserError(fmt::format("{} is not a campaign folder: {}", folder.string(),
                              fs::exists(folder) ? "it has no campaign.db" : "it does not exist"));
}

fs::path write_index(const Store& store, const KnownBugs& known) {
  std::vector<Finding> findings = store.findings();
  for (Finding& finding : findings) finding.known = known.label(finding);
  const fs::path path = store.folder() / "index.html";
  write_file(path, html::page(std::move(findings), store.history(), accuracy_maps(store.folder())));
  return path;
}

void merge_folder(Store& store, const fs::path& source, const KnownBugs& known) {
  Store other(source);
  absorb_device_results(other);
  const std::map<std::string, std::string> ids = store.merge(other);
  for (Finding& finding : store.findings()) {
    finding.known = known.label(finding);
    const fs::path folder = finding_folder(store.folder(), finding);
    for (const auto& [theirs, ours] : ids) {
      if (ours != finding.id) continue;
      write_finding(folder, finding);
      // Whatever a user has put beside the finding comes along.
      copy_missing(source / "findings" / theirs, folder);
    }
  }
  for (const char* part : {"accuracy", "corpus", "unconfirmed"}) {
    copy_missing(source / part, store.folder() / part);
  }
}

}  // namespace conformance
