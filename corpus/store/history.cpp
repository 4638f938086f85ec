// The part of Store that remembers runs and replays.

#include <cmath>

#include <nlohmann/json.hpp>

#include "corpus/store/database.h"
#include "corpus/store/store.h"
#include "program/json/layout.h"
#include "program/json/node.h"

namespace conformance {

void Store::record_progress(const Sample& sample, const PassCounts& passes,
                            const ResultCounts& results) {
  Database& database = *database_;
  database.transact([&] {
    const auto began = now() - static_cast<std::int64_t>(sample.seconds);
    database.execute("INSERT OR IGNORE INTO runs VALUES(?, ?)", run_, began);
    database.execute("REPLACE INTO samples VALUES(?, ?, ?, ?)", run_,
                     std::round(sample.seconds * 100) / 100, sample.cases, sample.findings);
    SQLite::Statement replace = database.query("REPLACE INTO passes VALUES(?, ?, ?, ?, ?)");
    for (const auto& [cell, count] : passes) {
      Database::bind(replace, run_, cell.backend, cell.op, std::string(name_of(cell.dtype)), count);
      replace.exec();
    }
    put_results(run_, results);
  });
}

void Store::put_results(const std::string& run, const ResultCounts& results) {
  SQLite::Statement replace = database_->query("REPLACE INTO results VALUES(?, ?, ?, ?, ?)");
  for (const auto& [kind, count] : results) {
    const std::string verdict(kind.verdict ? name_of(*kind.verdict) : "");
    Database::bind(replace, run, kind.backend, verdict, kind.reason, count);
    replace.exec();
  }
}

void Store::record_environment(const std::string& backend, const Environment& environment) {
  database_->transact([&] {
    database_->execute("INSERT OR IGNORE INTO environments VALUES(?, ?)", backend,
                       json_line(Json(environment)));
  });
}

void Store::record_import(const std::string& run, const Sample& sample,
                          const ResultCounts& results) {
  database_->transact([&] {
    database_->execute("INSERT INTO runs VALUES(?, ?)", run, now());
    database_->execute("INSERT INTO samples VALUES(?, ?, ?, ?)", run, sample.seconds, sample.cases,
                       sample.findings);
    put_results(run, results);
  });
}

bool Store::has_run(const std::string& run) const {
  return database_->transact(
      [&] { return database_->integer("SELECT 1 FROM runs WHERE id = ?", run).has_value(); });
}

History Store::history() const {
  return database_->transact([&] {
    History history;
    SQLite::Statement samples = database_->query(R"(
        SELECT id, began, seconds, cases, findings FROM runs JOIN samples ON run = id
        ORDER BY began, id, seconds)");
    for (std::string run; samples.executeStep(); run = samples.getColumn(0).getString()) {
      if (run != samples.getColumn(0).getString()) {
        history.runs.push_back({samples.getColumn(1).getInt64()});
      }
      history.runs.back().samples.push_back({samples.getColumn(2).getDouble(),
                                             samples.getColumn(3).getInt64(),
                                             samples.getColumn(4).getInt64()});
    }
    SQLite::Statement passes = database_->query(
        "SELECT backend, op, dtype, sum(count) FROM passes GROUP BY backend, op, dtype");
    while (passes.executeStep()) {
      const Cell cell{passes.getColumn(0), passes.getColumn(1),
                      database_->enumerator<DType>(passes.getColumn(2))};
      history.passes[cell] = passes.getColumn(3).getInt64();
    }
    SQLite::Statement results = database_->query(
        "SELECT backend, verdict, reason, sum(count) FROM results GROUP BY backend, verdict, "
        "reason");
    while (results.executeStep()) {
      ResultKind kind{.backend = results.getColumn(0), .reason = results.getColumn(2)};
      const std::string verdict = results.getColumn(1);
      if (!verdict.empty()) kind.verdict = database_->enumerator<Verdict>(verdict);
      history.results[kind] = results.getColumn(3).getInt64();
    }
    for (auto rows = database_->query("SELECT * FROM environments"); rows.executeStep();) {
      history.environments.emplace(rows.getColumn(0).getString(),
                                   JsonNode::parse(rows.getColumn(1).getString()).string_map());
    }
    return history;
  });
}

void Store::record_replay(const std::string& id, const std::string& release,
                          const std::string& result) {
  database_->transact([&] {
    database_->execute("REPLACE INTO replays VALUES(?, ?, ?, ?)", id, release, result, now());
  });
}

void Store::set_status(const std::string& id, Status status) {
  database_->transact([&] { change_status(id, status); });
}

std::vector<std::string> Store::targets_of(const std::string& id) const {
  return database_->transact([&] {
    std::vector<std::string> targets;
    for (auto rows =
             database_->query("SELECT DISTINCT target FROM sightings WHERE finding = ?", id);
         rows.executeStep();) {
      targets.push_back(rows.getColumn(0));
    }
    return targets;
  });
}

void Store::change_status(const std::string& id, Status status) {
  database_->execute("UPDATE findings SET status = ?, status_run = ?, status_time = ? WHERE id = ?",
                     std::string(name_of(status)), run_, now(), id);
}

void Store::note_recurrence(const std::string& id, std::int64_t time) {
  const auto status =
      database_->text("SELECT status FROM findings WHERE id = ? AND status_run != ?", id, run_);
  if (status == name_of(Status::New) || status == name_of(Status::Regressed)) {
    change_status(id, Status::SeenAgain);
  } else if (status == name_of(Status::Fixed) &&
             time >= database_->integer("SELECT status_time FROM findings WHERE id = ?", id)) {
    change_status(id, Status::Regressed);
  }
}

}  // namespace conformance
