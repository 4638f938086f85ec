#include "corpus/store/store.h"

#include <ctime>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "corpus/store/database.h"
#include "corpus/store/record.h"
#include "program/json/results.h"

namespace conformance {
namespace {

constexpr const char* select_cause = "SELECT finding FROM causes WHERE cause = ?";

/// Targets are matched with `instr(LIST, char(30) || target || char(30))`.
std::string target_list(const std::vector<std::string>& targets) {
  return fmt::format("\x1e{}\x1e", fmt::join(targets, "\x1e"));
}

std::int64_t operators_of(const Finding& draft) { return operator_count(draft.program); }

Status first_status(const Finding& finding) {
  return finding.status == Status::Flaky ? Status::Flaky : Status::New;
}

}  // namespace

Store::Store(const std::filesystem::path& folder)
    : folder_(folder),
      database_(std::make_unique<Database>(folder)),
      run_(*database_->text("SELECT hex(randomblob(8))")) {}

Store::~Store() = default;

std::optional<std::uint64_t> Store::last_seed() const {
  const auto seed = database_->transact(
      [&] { return database_->text("SELECT value FROM settings WHERE name = 'seed'"); });
  if (!seed) return std::nullopt;
  return std::stoull(*seed);
}

void Store::set_last_seed(std::uint64_t seed) {
  database_->transact(
      [&] { database_->execute("REPLACE INTO settings VALUES('seed', ?)", std::to_string(seed)); });
}

std::int64_t Store::claim_case(const std::string& stream) {
  Database& database = *database_;
  return database.transact([&] {
    auto index = database.integer(
        "SELECT case_index FROM unfinished WHERE stream = ? AND NOT taken ORDER BY case_index",
        stream);
    if (!index) {
      index =
          database.integer("SELECT next_case FROM streams WHERE stream = ?", stream).value_or(0);
      database.execute("REPLACE INTO streams VALUES(?, ?)", stream, *index + 1);
    }
    database.execute("REPLACE INTO unfinished VALUES(?, ?, 1)", stream, *index);
    return *index;
  });
}

void Store::finish_case(const std::string& stream, std::int64_t index) {
  database_->transact([&] {
    database_->execute("DELETE FROM unfinished WHERE stream = ? AND case_index = ?", stream, index);
  });
}

std::optional<std::int64_t> Store::add_failure(const std::string& target,
                                               const std::optional<std::string>& cause,
                                               const Finding& draft, Hit hit, int severity) {
  Database& database = *database_;
  const int hits = hit == Hit::Always ? 1 : 0;
  const std::string record = print_record(draft);
  return database.transact([&]() -> std::optional<std::int64_t> {
    if (cause) {
      if (const auto finding = database.text(select_cause, *cause)) {
        add_hits(*finding, target, hits);
        keep_duplicate(*finding, draft.program);
        follow(draft, 0, *finding);
        return std::nullopt;
      }
      if (const auto row = database.integer(
              "SELECT row FROM suspects WHERE target = ? AND cause = ?", target, *cause)) {
        database.execute("UPDATE suspects SET hits = hits + ? WHERE row = ?", hits, *row);
        follow(draft, *row);
        const int replaced = database.execute(
            "UPDATE suspects SET record = ?1, operators = ?2 "
            "WHERE row = ?3 AND NOT taken AND operators > ?2",
            record, operators_of(draft), *row);
        return replaced > 0 ? row : std::nullopt;
      }
    }
    database.execute(
        "INSERT INTO suspects(target, cause, hits, operators, severity, record) "
        "VALUES(?, nullif(?, ''), 1, ?, ?, ?)",
        target, cause.value_or(""), operators_of(draft), severity, record);
    const auto row = database.integer("SELECT last_insert_rowid()");
    follow(draft, *row);
    return row;
  });
}

std::optional<Suspect> Store::take_suspect(const std::vector<std::string>& targets,
                                           bool new_cause_first) {
  Database& database = *database_;
  return database.transact([&]() -> std::optional<Suspect> {
    // Making a finding prettier is worth an eighth of making one.
    SQLite::Statement next = database.query(R"(
        SELECT row, target, record,
               hits + (SELECT total(hits) / 8 FROM sightings WHERE finding = suspects.finding) AS worth
        FROM suspects
        WHERE NOT taken AND instr(?, char(30) || target || char(30)) AND (NOT known OR worth >= 1)
        ORDER BY known DESC, (? AND cause IS NOT NULL AND finding IS NULL) DESC,
                 severity, worth DESC, operators
        LIMIT 1)",
                                            target_list(targets), new_cause_first ? 1 : 0);
    if (!next.executeStep()) return std::nullopt;
    Suspect suspect{next.getColumn(0).getInt64(), next.getColumn(1).getString(),
                    parse_record(next.getColumn(2).getString())};
    database.execute("UPDATE suspects SET taken = 1 WHERE row = ?", suspect.row);
    return suspect;
  });
}

std::int64_t Store::count_waiting(const std::vector<std::string>& targets, bool published) const {
  return *database_->transact([&] {
    return database_->integer(R"(
        SELECT count(*) FROM suspects
        WHERE NOT taken AND NOT known AND (finding IS NOT NULL) = ?
          AND instr(?, char(30) || target || char(30)))",
                              published ? 1 : 0, target_list(targets));
  });
}

std::int64_t Store::backlog(const std::vector<std::string>& targets) const {
  return count_waiting(targets, /*published=*/false);
}

std::vector<Judgement> Store::waiting_failures(const std::vector<std::string>& targets) const {
  return database_->transact([&] {
    SQLite::Statement rows = database_->query(R"(
        SELECT json_extract(record, '$.judgement') FROM suspects
        WHERE NOT taken AND finding IS NULL AND instr(?, char(30) || target || char(30)))",
                                              target_list(targets));
    std::vector<Judgement> failures;
    while (rows.executeStep()) {
      failures.push_back(read_judgement(JsonNode::parse(rows.getColumn(0).getString())));
    }
    return failures;
  });
}

std::int64_t Store::unfinished(const std::vector<std::string>& targets) const {
  return count_waiting(targets, /*published=*/true);
}

void Store::put_back(const Suspect& suspect) {
  database_->transact([&] {
    database_->execute("UPDATE suspects SET taken = 0, operators = ?, record = ? WHERE row = ?",
                       operators_of(suspect.draft), print_record(suspect.draft), suspect.row);
  });
}

void Store::dismiss(const Suspect& suspect) {
  database_->transact([&] {
    settle(suspect);
    database_->execute("DELETE FROM suspects WHERE row = ?", suspect.row);
  });
}

void Store::merge_into(const Suspect& suspect, const std::string& finding_id) {
  Database& database = *database_;
  database.transact([&] {
    keep_duplicate(finding_id, suspect.draft.program);
    settle(suspect, finding_id);
    add_hits(finding_id, suspect.target,
             *database.integer("SELECT hits FROM suspects WHERE row = ?", suspect.row));
    database.execute("DELETE FROM suspects WHERE row = ?", suspect.row);
  });
}

void Store::publish(const Suspect& suspect, const std::vector<std::string>& causes,
                    bool reduce_further) {
  Database& database = *database_;
  const std::string& id = suspect.draft.id;
  const std::string record = print_record(suspect.draft);
  database.transact([&] {
    insert_finding(suspect.draft);
    settle(suspect, id);
    for (const std::string& cause : causes) {
      database.execute("INSERT OR IGNORE INTO causes VALUES(?, ?)", cause, id);
    }
    add_hits(id, suspect.target,
             *database.integer("SELECT hits FROM suspects WHERE row = ?", suspect.row));
    if (reduce_further) {
      database.execute(R"(
          UPDATE suspects SET finding = ?, hits = 0, taken = 0, operators = ?, record = ?, known = ?
          WHERE row = ?)",
                       id, operators_of(suspect.draft), record, suspect.draft.known ? 1 : 0,
                       suspect.row);
    } else {
      database.execute("DELETE FROM suspects WHERE row = ?", suspect.row);
    }
  });
}

void Store::add_finding(const std::string& target, const std::string& cause,
                        const Finding& finding) {
  database_->transact([&] {
    insert_finding(finding);
    database_->execute("INSERT OR IGNORE INTO causes VALUES(?, ?)", cause, finding.id);
    add_hits(finding.id, target, 1);
    follow(finding, 0, finding.id);
  });
}

void Store::insert_finding(const Finding& finding) {
  database_->execute(
      "INSERT INTO findings VALUES(?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET record = "
      "excluded.record",
      finding.id, print_record(finding), std::string(name_of(first_status(finding))), run_, now());
}

void Store::add_hits(const std::string& id, const std::string& target, std::int64_t hits) {
  if (hits == 0) return;
  database_->execute(R"(
      INSERT INTO sightings VALUES(?, ?, ?, ?, ?)
      ON CONFLICT DO UPDATE SET hits = hits + excluded.hits)",
                     id, target, run_, hits, now());
  note_recurrence(id, now());
}

std::int64_t Store::now() { return std::time(nullptr); }

std::optional<std::string> Store::finding_with_cause(const std::string& cause) const {
  return database_->transact([&] { return database_->text(select_cause, cause); });
}

bool Store::has_finding(const std::string& id) const {
  return database_->transact(
      [&] { return database_->integer("SELECT 1 FROM findings WHERE id = ?", id).has_value(); });
}

Finding Store::finding(const std::string& id) const {
  return marked(parse_record(*database_->transact(
      [&] { return database_->text("SELECT record FROM findings WHERE id = ?", id); })));
}

std::vector<Finding> Store::findings(const std::vector<std::string>& targets) const {
  return select_findings(target_list(targets));
}

std::vector<Finding> Store::select_findings(const std::string& targets) const {
  return database_->transact([&] {
    SQLite::Statement rows = database_->query(R"(
        SELECT record, sum(hits), status, min(time), max(time)
        FROM findings JOIN sightings ON finding = id
        WHERE ?1 = '' OR instr(?1, char(30) || target || char(30))
        GROUP BY id ORDER BY sum(hits) DESC, id)",
                                              targets);
    std::vector<Finding> findings;
    while (rows.executeStep()) {
      Finding& finding = findings.emplace_back(parse_record(rows.getColumn(0).getString()));
      finding.hits = rows.getColumn(1).getInt64();
      finding.status = database_->enumerator<Status>(rows.getColumn(2));
      finding.first_seen = rows.getColumn(3).getInt64();
      finding.last_seen = rows.getColumn(4).getInt64();
      read_mark(finding);
      SQLite::Statement replays =
          database_->query("SELECT release, result FROM replays WHERE finding = ?", finding.id);
      while (replays.executeStep()) {
        finding.releases[replays.getColumn(0)] = replays.getColumn(1).getString();
      }
    }
    return findings;
  });
}

}  // namespace conformance
