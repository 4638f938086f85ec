#include "campaign/ledger.h"

#include <cerrno>
#include <cstring>
#include <fstream>

#include <fmt/format.h>

#include "campaign/triage/cause.h"
#include "program/error.h"
#include "program/files.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;

constexpr const char* ledger_file = ".written";

/// `report.md` and `report.new.md` are one file to the ledger.
std::string first_name(const fs::path& file) {
  const std::string name = file.filename();
  return name.substr(0, name.find('.')) + ' ';
}

std::string entry_of(const fs::path& file, std::string_view contents) {
  return first_name(file) + digest_of(std::string(contents));
}

/// Unlike `read_file`, it takes any bytes.
std::string bytes_of(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw UserError(fmt::format("{}: {}", file.string(), std::strerror(errno)));
  return {std::istreambuf_iterator<char>(stream), {}};
}

fs::path marked(const fs::path& file, std::string_view mark) {
  return file.parent_path() /
         fmt::format("{}.{}{}", file.stem().string(), mark, file.extension().string());
}

bool is_taken(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

/// The copy can be written to, even if the original cannot.
void copy_writable(const fs::path& from, const fs::path& to) {
  fs::copy_file(from, to);
  fs::permissions(to, fs::perms::owner_write, fs::perm_options::add);
}

}  // namespace

Ledger::Ledger(const fs::path& campaign) : campaign_(campaign) {
  std::ifstream lines(campaign / ledger_file);
  for (std::string line; std::getline(lines, line);) entries_.insert(line);
}

void Ledger::add(const std::string& entry) {
  if (!entries_.insert(entry).second) return;
  const fs::path file = campaign_ / ledger_file;
  if (!(std::ofstream(file, std::ios::app) << entry << '\n' << std::flush)) {
    throw UserError(fmt::format("cannot write {}: {}", file.string(), std::strerror(errno)));
  }
}

void Ledger::record(const fs::path& file, std::string_view contents) {
  add(entry_of(file, contents));
}

void Ledger::record_all(const Ledger& other) {
  for (const std::string& entry : other.entries_) add(entry);
}

bool Ledger::has_name(const fs::path& file) const {
  const auto entry = entries_.lower_bound(first_name(file));
  return entry != entries_.end() && entry->starts_with(first_name(file));
}

bool Ledger::is_generated(const fs::path& file) const {
  return fs::is_regular_file(file) && entries_.contains(entry_of(file, bytes_of(file)));
}

fs::path Ledger::write(const fs::path& file, std::string_view contents) {
  const bool is_news = !entries_.contains(entry_of(file, contents));
  // It is noted first, so that a kill cannot leave a generated file that passes for the user's.
  record(file, contents);
  const auto is_users = [&](const fs::path& path) { return is_taken(path) && !is_generated(path); };
  fs::path target = file;
  while (is_users(target)) target = marked(target, "new");
  if (target != file && !is_news && !is_taken(target)) return file;
  if (fs::is_symlink(target)) {
    write_file(target, contents);
  } else {
    // Files are written outside `findings`, so that nothing half done is ever seen there.
    const fs::path partial = campaign_ / ".written.partial";
    write_file(partial, contents);
    fs::rename(partial, target);
  }
  if (const fs::path stale = marked(target, "new"); is_generated(stale)) fs::remove(stale);
  return target;
}

void Ledger::take(const fs::path& from, const fs::path& to) {
  if (fs::is_regular_file(from)) return take_file(from, to);
  if (!fs::is_directory(from)) return;
  fs::create_directories(to);
  for (const fs::path& entry : fs::directory_iterator(from)) {
    const fs::path copy = to / entry.filename();
    if (!fs::is_symlink(entry) || fs::is_regular_file(entry)) {
      take(entry, copy);
    } else if (!is_taken(copy)) {
      fs::copy_symlink(entry, copy);
    }
  }
}

void Ledger::take_file(const fs::path& from, const fs::path& to) {
  if (is_generated(from)) {
    if (!is_taken(to) && from.stem().extension() != ".new") copy_writable(from, to);
    return;
  }
  if (is_generated(to)) {
    const fs::path aside = marked(to, "new");
    if (!is_taken(aside)) fs::rename(to, aside);
  }
  fs::path copy = to;
  for (int number = 2; is_taken(copy); copy = marked(to, std::to_string(number++))) {
    if (fs::is_regular_file(copy) && bytes_of(copy) == bytes_of(from)) return;
  }
  copy_writable(from, copy);
}

}  // namespace conformance
