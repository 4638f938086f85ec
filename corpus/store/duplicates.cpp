// The part of Store that keeps what was merged into a finding, so that a wrong merge can be undone.

#include <nlohmann/json.hpp>

#include "corpus/store/database.h"
#include "corpus/store/store.h"
#include "program/json/case.h"
#include "program/json/layout.h"

namespace conformance {
namespace {

constexpr std::int64_t max_duplicates = 5;

}  // namespace

void Store::keep_duplicate(const std::string& id, const Program& program) {
  if (program.steps.empty() ||
      database_->integer("SELECT count(*) FROM duplicates WHERE finding = ?", id) >=
          max_duplicates) {
    return;
  }
  database_->execute("INSERT OR IGNORE INTO duplicates VALUES(?, ?)", id,
                     json_line(to_json(program, DataStyle::Packed)));
}

std::vector<Program> Store::duplicates(const std::string& id) const {
  return database_->transact([&] {
    SQLite::Statement rows =
        database_->query("SELECT program FROM duplicates WHERE finding = ? ORDER BY rowid", id);
    std::vector<Program> programs;
    while (rows.executeStep()) {
      programs.push_back(read_program(JsonNode::parse(rows.getColumn(0).getString())));
    }
    return programs;
  });
}

}  // namespace conformance
