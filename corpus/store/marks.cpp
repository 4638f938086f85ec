// The part of Store that remembers what users have decided about findings. A mark that was undone
// keeps its row, so that merging an older folder does not bring it back.

#include <chrono>

#include "corpus/store/database.h"
#include "corpus/store/store.h"

namespace conformance {

void Store::set_mark(const std::string& id, Mark mark, const std::string& label) {
  // A script can mark a finding in two folders within a second.
  const std::int64_t microseconds =
      std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  database_->transact([&] {
    // It must outdate the mark that it replaces, even one from a machine whose clock runs ahead.
    database_->execute(R"(
        INSERT INTO marks VALUES(?, ?, ?, ?) ON CONFLICT DO UPDATE
        SET mark = excluded.mark, label = excluded.label, time = max(excluded.time, time + 1))",
                       id, std::string(name_of(mark)), label, microseconds);
  });
}

Finding Store::marked(Finding finding) const {
  database_->transact([&] { read_mark(finding); });
  return finding;
}

void Store::read_mark(Finding& finding) const {
  SQLite::Statement row =
      database_->query("SELECT mark, label FROM marks WHERE finding = ?", finding.id);
  if (!row.executeStep()) return;
  finding.mark = database_->enumerator<Mark>(row.getColumn(0));
  finding.mark_label = row.getColumn(1).getString();
}

void Store::merge_mark(Database& source, const std::string& theirs, const std::string& ours) {
  SQLite::Statement row =
      source.query("SELECT mark, label, time FROM marks WHERE finding = ?", theirs);
  if (!row.executeStep()) return;
  database_->execute(R"(
      INSERT INTO marks VALUES(?, ?, ?, ?) ON CONFLICT DO UPDATE
      SET mark = excluded.mark, label = excluded.label, time = excluded.time
      WHERE excluded.time > time)",
                     ours, row.getColumn(0).getString(), row.getColumn(1).getString(),
                     row.getColumn(2).getInt64());
}

}  // namespace conformance
