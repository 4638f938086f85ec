#include "campaign/folder.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

#include "campaign/bundling.h"
#include "campaign/ledger.h"
#include "campaign/triage/cause.h"
#include "campaign/triage/finding_folder.h"
#include "program/error.h"
#include "program/files.h"
#include "reports/html/page.h"
#include "reports/redaction.h"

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

std::set<std::string> suite_pages(const fs::path& folder) {
  std::set<std::string> pages;
  std::error_code absent;
  for (const fs::path& path : fs::directory_iterator(folder / suite_pages_folder, absent)) {
    if (path.extension() == ".html") pages.insert(suite_pages_folder / path.filename());
  }
  return pages;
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

History public_history(const Store& store) {
  History history = store.history();
  for (const auto& [cell, count] : std::exchange(history.passes, {})) {
    history.passes[{public_name(cell.backend), cell.op, cell.dtype}] = count;
  }
  for (const auto& [kind, count] : std::exchange(history.results, {})) {
    history
        .results[{public_name(kind.backend), kind.verdict, redacted(kind.reason, kind.backend)}] +=
        count;
  }
  for (auto [backend, environment] : std::exchange(history.environments, {})) {
    for (auto& [name, value] : environment) value = redacted(value, backend);
    history.environments.emplace(public_name(backend), std::move(environment));
  }
  return history;
}

}  // namespace

void expect_campaign(const fs::path& folder) {
  const fs::path database = folder / "campaign.db";
  if (fs::is_regular_file(database) && fs::is_empty(database)) {
    throw UserError(fmt::format("{} is empty: its campaign never began, or a copy was cut short",
                                database.string()));
  }
  if (fs::exists(database) || !device_results(folder).empty()) return;
  throw UserError(fmt::format("{} is not a campaign folder: {}", folder.string(),
                              fs::exists(folder) ? "it has no campaign.db" : "it does not exist"));
}

fs::path write_index(const Store& store, const KnownBugs& known) {
  std::vector<Finding> findings = store.findings();
  for (Finding& finding : findings) {
    finding.known = known.label(finding);
    finding = redacted(std::move(finding));
  }
  const fs::path path = store.folder() / "index.html";
  Ledger ledger(store.folder());
  // A folder may have come without its ledger, and its page must not stay behind for that.
  if (!ledger.has_name(path) && fs::is_regular_file(path)) {
    const std::string page = read_file(path);
    if (page.find("<title>conformance: ") != page.npos) ledger.record(path, page);
  }
  return ledger.write(path, html::page(std::move(findings), public_history(store),
                                       accuracy_maps(store.folder()), suite_pages(store.folder())));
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
  const auto would_hide = [&](const Finding& bug, const Finding& failure) {
    return known.label(bug) && !covers_symptom(bug.judgement, failure.judgement);
  };
  const std::map<std::string, std::string> ids =
      store.merge(other, [&](const Finding& ours, const Finding& theirs) {
        return !would_hide(ours, theirs) && !would_hide(theirs, ours);
      });
  for (Finding& finding : store.findings()) {
    if (std::ranges::count(ids | std::views::values, finding.id) == 0) continue;
    finding.known = known.label(finding);
    write_finding(finding_folder(store.folder(), finding), finding);
    write_duplicates(store, finding);
  }
  // Whatever a user has edited, or put beside a finding, comes along.
  Ledger ledger(store.folder());
  ledger.record_all(Ledger(source));
  for (const Finding& finding : other.findings()) {
    for (const auto& [name, contents] : finding_files(finding)) ledger.record(name, contents);
    ledger.take(finding_folder(source, finding), store.folder() / "findings" / ids.at(finding.id));
  }
  ledger.take(source / "unconfirmed", store.folder() / "unconfirmed");
  for (const char* part : {"accuracy", "corpus"})
    copy_missing(source / part, store.folder() / part);
}

}  // namespace conformance
