#include "corpus/store/store.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "corpus/store/database.h"
#include "corpus/store/record.h"

namespace conformance {
namespace {

constexpr const char* add_sighting = R"(
  INSERT INTO sightings VALUES(?, ?, ?) ON CONFLICT DO UPDATE SET hits = hits + excluded.hits)";

constexpr const char* select_cause = "SELECT finding FROM causes WHERE cause = ?";

/// Targets are matched with `instr(LIST, char(30) || target || char(30))`.
std::string target_list(const std::vector<std::string>& targets) {
  return fmt::format("\x1e{}\x1e", fmt::join(targets, "\x1e"));
}

std::int64_t operators_of(const Finding& draft) { return operator_count(draft.program); }

}  // namespace

Store::Store(const std::filesystem::path& folder)
    : folder_(folder), database_(std::make_unique<Database>(folder)) {}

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

void Store::add_failure(const std::string& target, const std::optional<std::string>& cause,
                        const Finding& draft, Hit hit) {
  Database& database = *database_;
  const int hits = hit == Hit::Always ? 1 : 0;
  const std::string record = print_record(draft);
  database.transact([&] {
    if (cause) {
      if (const auto finding = database.text(select_cause, *cause)) {
        database.execute(add_sighting, *finding, target, hits);
        return;
      }
      if (const auto row = database.integer(
              "SELECT row FROM suspects WHERE target = ? AND cause = ?", target, *cause)) {
        database.execute("UPDATE suspects SET hits = hits + ? WHERE row = ?", hits, *row);
        database.execute(
            "UPDATE suspects SET record = ?1, operators = ?2 "
            "WHERE row = ?3 AND NOT taken AND operators > ?2",
            record, operators_of(draft), *row);
        return;
      }
    }
    database.execute(
        "INSERT INTO suspects(target, cause, hits, operators, record) "
        "VALUES(?, nullif(?, ''), 1, ?, ?)",
        target, cause.value_or(""), operators_of(draft), record);
  });
}

std::optional<Suspect> Store::take_suspect(const std::vector<std::string>& targets) {
  Database& database = *database_;
  return database.transact([&]() -> std::optional<Suspect> {
    // Frequent failures come first. Making a finding prettier is worth an eighth of making one.
    SQLite::Statement next = database.query(R"(
        SELECT row, target, record FROM suspects
        WHERE NOT taken AND instr(?, char(30) || target || char(30))
        ORDER BY hits + (SELECT total(hits) / 8 FROM sightings WHERE finding = suspects.finding) DESC,
                 operators
        LIMIT 1)",
                                            target_list(targets));
    if (!next.executeStep()) return std::nullopt;
    Suspect suspect{next.getColumn(0).getInt64(), next.getColumn(1).getString(),
                    parse_record(next.getColumn(2).getString())};
    database.execute("UPDATE suspects SET taken = 1 WHERE row = ?", suspect.row);
    return suspect;
  });
}

std::int64_t Store::backlog(const std::vector<std::string>& targets) const {
  return *database_->transact([&] {
    return database_->integer(R"(
        SELECT count(*) FROM suspects
        WHERE NOT taken AND finding IS NULL AND instr(?, char(30) || target || char(30)))",
                              target_list(targets));
  });
}

void Store::put_back(const Suspect& suspect) {
  database_->transact([&] {
    database_->execute("UPDATE suspects SET taken = 0, operators = ?, record = ? WHERE row = ?",
                       operators_of(suspect.draft), print_record(suspect.draft), suspect.row);
  });
}

void Store::dismiss(const Suspect& suspect) {
  database_->transact(
      [&] { database_->execute("DELETE FROM suspects WHERE row = ?", suspect.row); });
}

void Store::merge_into(const Suspect& suspect, const std::string& finding_id) {
  Database& database = *database_;
  database.transact([&] {
    database.execute(add_sighting, finding_id, suspect.target,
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
    database.execute("REPLACE INTO findings VALUES(?, ?)", id, record);
    for (const std::string& cause : causes) {
      database.execute("INSERT OR IGNORE INTO causes VALUES(?, ?)", cause, id);
    }
    database.execute(add_sighting, id, suspect.target,
                     *database.integer("SELECT hits FROM suspects WHERE row = ?", suspect.row));
    if (reduce_further) {
      database.execute(
          "UPDATE suspects SET finding = ?, hits = 0, taken = 0, operators = ?, record = ? "
          "WHERE row = ?",
          id, operators_of(suspect.draft), record, suspect.row);
    } else {
      database.execute("DELETE FROM suspects WHERE row = ?", suspect.row);
    }
  });
}

std::optional<std::string> Store::finding_with_cause(const std::string& cause) const {
  return database_->transact([&] { return database_->text(select_cause, cause); });
}

bool Store::has_finding(const std::string& id) const {
  return database_->transact(
      [&] { return database_->integer("SELECT 1 FROM findings WHERE id = ?", id).has_value(); });
}

std::vector<Finding> Store::findings(const std::vector<std::string>& targets) const {
  return database_->transact([&] {
    SQLite::Statement rows = database_->query(R"(
        SELECT record, sum(hits) FROM findings JOIN sightings ON finding = id
        WHERE instr(?, char(30) || target || char(30))
        GROUP BY id HAVING sum(hits) > 0 ORDER BY sum(hits) DESC, id)",
                                              target_list(targets));
    std::vector<Finding> findings;
    while (rows.executeStep()) {
      findings.push_back(parse_record(rows.getColumn(0).getString()));
      findings.back().hits = rows.getColumn(1).getInt64();
    }
    return findings;
  });
}

}  // namespace conformance
