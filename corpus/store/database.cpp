#include "corpus/store/database.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include "corpus/store/migrations.h"
#include "program/error.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;

/// An empty database is made anew only where it stands alone, as a run that was killed at its very
/// start leaves it. Beside other files it has been cut short, and SQLite would delete its log.
void expect_room_for(const fs::path& database) {
  const fs::path folder = database.parent_path();
  if (!fs::exists(database)) {
    if (!fs::exists(fs::symlink_status(folder / "index.html"))) return;
    throw UserError(
        fmt::format("{} is not a campaign folder: it has an index.html but no campaign.db; choose "
                    "another --out",
                    folder.string()));
  }
  const auto is_other = [](const fs::path& file) {
    return file.filename() != "campaign.db" && file.filename() != "campaign.db-journal";
  };
  if (fs::is_empty(database) && std::ranges::any_of(fs::directory_iterator(folder), is_other)) {
    throw UserError(fmt::format(
        "{} is empty, as after a copy that was cut short; restore it, or choose another --out",
        database.string()));
  }
}

/// The error that locking a file in the folder gives, or 0. SQLite reports a file system without
/// locks as a busy database or as a fault of the disk.
int lock_error(const fs::path& folder) {
  std::string name = folder / ".lock-XXXXXX";
  const int file = mkstemp(name.data());
  if (file < 0) return 0;
  struct flock whole{.l_type = F_WRLCK};
  const int error = fcntl(file, F_SETLK, &whole) == 0 ? 0 : errno;
  close(file);
  unlink(name.c_str());
  return error;
}

}  // namespace

Store::Database::Database(const fs::path& folder) : path_(folder / "campaign.db") {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw UserError(fmt::format("cannot create {}: {}", folder.string(), error.message()));
  expect_room_for(path_);
  try {
    connection_ = std::make_unique<SQLite::Database>(path_.string(),
                                                     SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    // The exclusive lock keeps other campaigns out, and lets the log work on a network file system.
    connection_->exec("PRAGMA locking_mode = EXCLUSIVE");
    const std::int64_t version = checked_version();
    // The tables are made before the log is, so that no campaign's file is ever without them.
    transact([&] {
      for (int step = static_cast<int>(version); step < store_format_version; ++step) {
        connection_->exec(migration_from(step));
        connection_->exec(fmt::format("PRAGMA user_version = {}", step + 1));
      }
      connection_->exec(
          "UPDATE unfinished SET taken = 0 WHERE taken; UPDATE suspects SET taken = 0 WHERE taken");
    });
    connection_->exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
    connection_->exec(R"(
        CREATE TEMP TABLE fates(backend TEXT, source TEXT, suspect INTEGER, finding TEXT);
        CREATE INDEX fates_by_suspect ON fates(suspect))");
  } catch (const SQLite::Exception& refusal) {
    fail(refusal);
  }
}

std::int64_t Store::Database::checked_version() {
  const std::int64_t version = *integer("PRAGMA user_version");
  if (version < 0 || version > store_format_version) {
    throw UserError(fmt::format("{} has format version {}, but this release opens up to {}",
                                path_.string(), version, store_format_version));
  }
  const bool is_ours =
      version == 0 ? integer("PRAGMA page_count") == 0
                   : connection_->tableExists("suspects") && connection_->tableExists("sightings");
  if (!is_ours) {
    throw UserError(
        fmt::format("{} is not a campaign's database: it lacks their tables", path_.string()));
  }
  return version;
}

void Store::Database::verify() {
  const std::string verdict = *transact([&] { return text("PRAGMA quick_check(1)"); });
  if (verdict != "ok") fail(SQLite::Exception("it is damaged: " + verdict));
}

void Store::Database::fail(const SQLite::Exception& error) const {
  const fs::path folder = path_.parent_path();
  const bool is_busy = error.getErrorCode() == SQLITE_BUSY;
  if (const int cause = is_busy || error.getErrorCode() == SQLITE_IOERR ? lock_error(folder) : 0) {
    throw UserError(fmt::format(
        "{} is on a file system without locks ({}); keep the campaign on a local disk, or mount "
        "this one with locks, as Lustre's option flock does",
        folder.string(), std::strerror(cause)));
  }
  if (is_busy) {
    throw UserError(fmt::format("{} is in use by another campaign; wait, or choose another --out",
                                folder.string()));
  }
  throw UserError(fmt::format("{}: {}", path_.string(), error.what()));
}

}  // namespace conformance
