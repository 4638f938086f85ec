#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>

#include <SQLiteCpp/SQLiteCpp.h>

#include "corpus/store/store.h"

namespace conformance {

/// The SQLite file behind a Store, at the current schema.
class Store::Database {
 public:
  /// Throws UserError, having changed nothing, for a folder or a file that is not a campaign's.
  explicit Database(const std::filesystem::path& folder);

  /// Reads every page, and throws UserError if one is damaged.
  void verify();

  /// Runs `body` as one transaction, and one at a time.
  template <typename Body>
  auto transact(const Body& body) {
    const std::scoped_lock lock(mutex_);
    try {
      SQLite::Transaction transaction(*connection_);
      if constexpr (std::is_void_v<decltype(body())>) {
        body();
        transaction.commit();
      } else {
        auto result = body();
        transaction.commit();
        return result;
      }
    } catch (const SQLite::Exception& error) {
      fail(error);
    }
  }

  static void bind(SQLite::Statement& statement, const auto&... values) {
    statement.reset();
    [[maybe_unused]] int index = 0;
    (statement.bind(++index, values), ...);
  }

  SQLite::Statement query(const char* sql, const auto&... values) {
    SQLite::Statement statement(*connection_, sql);
    bind(statement, values...);
    return statement;
  }

  template <NamedEnum Enum>
  Enum enumerator(const std::string& name) const {
    if (const auto value = parse_enum<Enum>(name)) return *value;
    fail(SQLite::Exception("it is damaged: it holds the unknown name " + name));
  }

  /// Returns the number of rows changed.
  int execute(const char* sql, const auto&... values) { return query(sql, values...).exec(); }

  /// The first column of the first row, as an integer or as text.
  std::optional<std::int64_t> integer(const char* sql, const auto&... values) {
    SQLite::Statement statement = query(sql, values...);
    if (!statement.executeStep()) return std::nullopt;
    return statement.getColumn(0).getInt64();
  }
  std::optional<std::string> text(const char* sql, const auto&... values) {
    SQLite::Statement statement = query(sql, values...);
    if (!statement.executeStep()) return std::nullopt;
    return statement.getColumn(0).getString();
  }

 private:
  /// 0 for a database that is yet to be made.
  std::int64_t checked_version();
  [[noreturn]] void fail(const SQLite::Exception& error) const;

  std::filesystem::path path_;
  std::unique_ptr<SQLite::Database> connection_;
  std::mutex mutex_;
};

}  // namespace conformance
