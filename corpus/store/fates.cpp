// The part of Store that follows each failure of this run to the finding that it joins.

#include "corpus/store/database.h"
#include "corpus/store/store.h"

namespace conformance {

void Store::follow(const Finding& failure, std::int64_t suspect, const std::string& id) {
  database_->execute("INSERT INTO fates VALUES(?, ?, nullif(?, 0), nullif(?, ''))", failure.backend,
                     failure.source, suspect, id);
}

void Store::settle(const Suspect& suspect, const std::string& id) {
  database_->execute("UPDATE fates SET suspect = NULL, finding = nullif(?, '') WHERE suspect = ?",
                     id, suspect.row);
}

Fates Store::fates() const {
  return database_->transact([&] {
    SQLite::Statement rows = database_->query(
        "SELECT backend, source, finding FROM fates WHERE finding IS NOT NULL ORDER BY rowid");
    Fates ids;
    while (rows.executeStep()) {
      ids[{rows.getColumn(0).getString(), rows.getColumn(1).getString()}] =
          rows.getColumn(2).getString();
    }
    return ids;
  });
}

}  // namespace conformance
