// The part of Store that takes in another folder. Every count belongs to a run, whose id is random,
// so taking in the same rows again changes nothing.

#include "corpus/store/database.h"
#include "corpus/store/record.h"
#include "corpus/store/store.h"

namespace conformance {
namespace {

/// Returns how many rows changed. `leading` fills the first parameters, and each row the rest.
int copy_rows(SQLite::Statement rows, SQLite::Statement insert,
              const std::vector<std::string>& leading = {}) {
  int changed = 0;
  while (rows.executeStep()) {
    insert.reset();
    int index = 0;
    for (const std::string& value : leading) insert.bind(++index, value);
    for (int column = 0; column < rows.getColumnCount(); ++column) {
      // The columns' affinity turns the text back into numbers.
      const SQLite::Column value = rows.getColumn(column);
      value.isNull() ? insert.bind(++index) : insert.bind(++index, value.getString());
    }
    changed += insert.exec();
  }
  return changed;
}

}  // namespace

std::map<std::string, std::string> Store::merge(const Store& other, const MayJoin& may_join) {
  Database& database = *database_;
  Database& source = *other.database_;
  source.verify();
  const std::vector<Finding> findings = other.findings();
  return database.transact([&] {
    std::map<std::string, std::string> ids;
    for (const Finding& finding : findings) {
      ids[finding.id] = merge_finding(source, finding, may_join);
      for (const Program& program : other.duplicates(finding.id)) {
        keep_duplicate(ids[finding.id], program);
      }
    }
    merge_cases(source);
    copy_rows(source.query("SELECT * FROM runs"),
              database.query("INSERT OR IGNORE INTO runs VALUES(?, ?)"));
    copy_rows(source.query("SELECT * FROM samples"),
              database.query("INSERT OR IGNORE INTO samples VALUES(?, ?, ?, ?)"));
    copy_rows(source.query("SELECT * FROM passes"),
              database.query("INSERT OR IGNORE INTO passes VALUES(?, ?, ?, ?, ?)"));
    copy_rows(source.query("SELECT * FROM results"),
              database.query("INSERT OR IGNORE INTO results VALUES(?, ?, ?, ?, ?)"));
    copy_rows(source.query("SELECT * FROM environments"),
              database.query("INSERT OR IGNORE INTO environments VALUES(?, ?)"));
    return ids;
  });
}

std::string Store::merge_finding(Database& source, Finding finding, const MayJoin& may_join) {
  Database& database = *database_;
  const std::string theirs = finding.id;
  std::vector<std::string> causes;
  for (auto rows = source.query("SELECT cause FROM causes WHERE finding = ?", theirs);
       rows.executeStep();) {
    causes.push_back(rows.getColumn(0));
  }
  // A finding that stays apart from the one with its causes is known again by this.
  causes.push_back("merged " + theirs + " " + finding.title);
  std::optional<Finding> ours;
  for (std::size_t index = 0; !ours && index < causes.size(); ++index) {
    const auto record = database.text(
        "SELECT record FROM findings JOIN causes ON finding = id WHERE cause = ?", causes[index]);
    if (record) ours = parse_record(*record);
    if (ours) read_mark(*ours);
    if (ours && !may_join(*ours, finding)) ours.reset();
  }
  if (ours) {
    finding.id = ours->id;
    const bool is_smaller = operator_count(finding.program) < operator_count(ours->program);
    if (finding.program != ours->program) {
      keep_duplicate(finding.id, is_smaller ? ours->program : finding.program);
    }
    if (is_smaller) {
      database.execute("UPDATE findings SET record = ? WHERE id = ?", print_record(finding),
                       finding.id);
    }
  } else {
    while (database.integer("SELECT 1 FROM findings WHERE id = ?", finding.id)) finding.id += '0';
    insert_finding(finding);
    change_status(finding.id, finding.status);
  }
  for (const std::string& cause : causes) {
    database.execute("INSERT OR IGNORE INTO causes(finding, cause) VALUES(?, ?)", finding.id,
                     cause);
  }
  const int sightings = copy_rows(
      source.query("SELECT target, run, hits, time FROM sightings WHERE finding = ?", theirs),
      database.query("INSERT OR IGNORE INTO sightings VALUES(?, ?, ?, ?, ?)"), {finding.id});
  if (sightings > 0) note_recurrence(finding.id, finding.last_seen);
  copy_rows(source.query("SELECT release, result, time FROM replays WHERE finding = ?", theirs),
            database.query(R"(
                INSERT INTO replays VALUES(?, ?, ?, ?) ON CONFLICT DO UPDATE
                SET result = excluded.result, time = excluded.time WHERE excluded.time > time)"),
            {finding.id});
  merge_mark(source, theirs, finding.id);
  return finding.id;
}

void Store::merge_cases(Database& source) {
  Database& database = *database_;
  for (SQLite::Statement streams = source.query("SELECT * FROM streams"); streams.executeStep();) {
    const std::string stream = streams.getColumn(0);
    const std::int64_t next = streams.getColumn(1).getInt64();
    if (next <= database.integer("SELECT next_case FROM streams WHERE stream = ?", stream))
      continue;
    database.execute("REPLACE INTO streams VALUES(?, ?)", stream, next);
    database.execute("DELETE FROM unfinished WHERE stream = ?", stream);
    copy_rows(source.query("SELECT * FROM unfinished WHERE stream = ?", stream),
              database.query("INSERT INTO unfinished VALUES(?, ?, ?)"));
  }
  for (SQLite::Statement keys = source.query("SELECT key FROM suspects WHERE finding IS NULL");
       keys.executeStep();) {
    const std::string key = keys.getColumn(0);
    if (database.execute("INSERT OR IGNORE INTO adopted VALUES(?)", key) == 0) continue;
    copy_rows(source.query("SELECT key, target, cause, hits, operators, severity, record FROM "
                           "suspects WHERE key = ?",
                           key),
              database.query(R"(
            INSERT OR IGNORE INTO suspects(key, target, cause, hits, operators, severity, record)
            VALUES(?, ?, ?, ?, ?, ?, ?))"));
  }
}

}  // namespace conformance
