#include "corpus/store/database.h"

#include <array>

#include <fmt/format.h>
#include <sqlite3.h>

#include "program/error.h"

namespace conformance {
namespace {

/// Entry i takes a database from version i to version i + 1.
constexpr std::array<const char*, store_format_version> migrations{R"(
  CREATE TABLE settings(name TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE streams(stream TEXT PRIMARY KEY, next_case INTEGER NOT NULL);
  CREATE TABLE unfinished(stream TEXT, case_index INTEGER, taken INTEGER NOT NULL,
                          PRIMARY KEY(stream, case_index));
  CREATE TABLE suspects(row INTEGER PRIMARY KEY, target TEXT NOT NULL, cause TEXT, finding TEXT,
                        hits INTEGER NOT NULL, operators INTEGER NOT NULL,
                        taken INTEGER NOT NULL DEFAULT 0, record TEXT NOT NULL,
                        key TEXT NOT NULL UNIQUE DEFAULT (hex(randomblob(8))));
  CREATE TABLE adopted(key TEXT PRIMARY KEY);
  CREATE TABLE findings(id TEXT PRIMARY KEY, record TEXT NOT NULL, status TEXT NOT NULL,
                        status_run TEXT NOT NULL, status_time INTEGER NOT NULL);
  CREATE TABLE causes(cause TEXT PRIMARY KEY, finding TEXT NOT NULL REFERENCES findings);
  CREATE TABLE sightings(finding TEXT REFERENCES findings, target TEXT, run TEXT,
                         hits INTEGER NOT NULL, time INTEGER NOT NULL,
                         PRIMARY KEY(finding, target, run));
  CREATE TABLE replays(finding TEXT REFERENCES findings, release TEXT, result TEXT NOT NULL,
                       time INTEGER NOT NULL, PRIMARY KEY(finding, release));
  CREATE TABLE runs(id TEXT PRIMARY KEY, began INTEGER NOT NULL);
  CREATE TABLE samples(run TEXT REFERENCES runs, seconds REAL, cases INTEGER NOT NULL,
                       findings INTEGER NOT NULL, PRIMARY KEY(run, seconds));
  CREATE TABLE passes(run TEXT REFERENCES runs, backend TEXT, op TEXT, dtype TEXT,
                      count INTEGER NOT NULL, PRIMARY KEY(run, backend, op, dtype)) WITHOUT ROWID;
)"};

}  // namespace

Store::Database::Database(const std::filesystem::path& folder) : path_(folder / "campaign.db") {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw UserError(fmt::format("cannot create {}: {}", folder.string(), error.message()));
  try {
    connection_ = std::make_unique<SQLite::Database>(path_.string(),
                                                     SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    // The exclusive lock keeps other campaigns out, and lets the log work on a network file system.
    connection_->exec("PRAGMA locking_mode = EXCLUSIVE");
    const std::int64_t version = *integer("PRAGMA user_version");
    if (version < 0 || version > store_format_version) {
      throw UserError(fmt::format("{} has format version {}, but this release opens up to {}",
                                  path_.string(), version, store_format_version));
    }
    connection_->exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
    transact([&] {
      for (std::size_t step = version; step < migrations.size(); ++step) {
        connection_->exec(migrations[step]);
        connection_->exec(fmt::format("PRAGMA user_version = {}", step + 1));
      }
      connection_->exec(
          "UPDATE unfinished SET taken = 0 WHERE taken; UPDATE suspects SET taken = 0 WHERE taken");
    });
  } catch (const SQLite::Exception& refusal) {
    fail(refusal);
  }
}

void Store::Database::fail(const SQLite::Exception& error) const {
  if (error.getErrorCode() == SQLITE_BUSY) {
    throw UserError(fmt::format("{} is in use by another campaign; wait, or choose another --out",
                                path_.parent_path().string()));
  }
  throw UserError(fmt::format("{}: {}", path_.string(), error.what()));
}

}  // namespace conformance
