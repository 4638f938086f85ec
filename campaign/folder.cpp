#include "campaign/folder.h"

#include <fmt/format.h>
#include <unistd.h>

#include "campaign/bundling.h"
#include "campaign/triage/finding_folder.h"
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

/// The copies can be written to, even if the originals cannot.
void copy_missing(const fs::path& from, const fs::path& to) {
  if (fs::is_directory(from)) {
    fs::create_directories(to);
    for (const fs::path& entry : fs::directory_iterator(from)) {
      copy_missing(entry, to / entry.filename());
    }
  } else if (fs::exists(from) && fs::copy_file(from, to, fs::copy_options::skip_existing)) {
    fs::permissions(to, fs::perms::owner_write, fs::perm_options::add);
  }
}

bool is_read_only(const fs::path& folder) {
  return access(folder.c_str(), W_OK) != 0 ||
         (fs::status(folder).permissions() & fs::perms::owner_write) == fs::perms::none;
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
  if (is_read_only(source)) {
    // Opening a store writes to it.
    Scratch scratch;
    const fs::path copy = scratch.unique_path("campaign");
    copy_missing(source, copy);
    merge_folder(store, copy, known);
    return;
  }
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
