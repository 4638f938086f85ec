#include "campaign/reducing/origins.h"

#include <algorithm>
#include <map>
#include <utility>

namespace conformance {
namespace {

std::vector<const Statement*> named_statements(const Program& program) {
  std::vector<const Statement*> named;
  for (const Function& function : program.functions) {
    for (const Statement* statement : statements_in(function.body)) {
      if (!statement->results.empty()) named.push_back(statement);
    }
  }
  return named;
}

}  // namespace

std::vector<Origin> origins_after_edit(const std::vector<Origin>& origins, const Program& before,
                                       const Program& after) {
  std::map<std::string, const Origin*> by_result;
  for (const Origin& origin : origins) by_result.emplace(origin.result, &origin);
  const std::vector<const Statement*> old = named_statements(before);
  const std::vector<const Statement*> now = named_statements(after);
  // An edit that renames leaves every statement in its place.
  const bool keeps_places = std::ranges::equal(old, now, {}, &Statement::op, &Statement::op);
  std::vector<Origin> left;
  for (std::size_t index = 0; index < now.size(); ++index) {
    const auto found = by_result.find((keeps_places ? old : now)[index]->results.front());
    if (found == by_result.end()) continue;
    left.emplace_back(*found->second).result = now[index]->results.front();
  }
  // Where no statement is known, as after a descent to one layer, the place is that of them all.
  if (by_result.contains("")) left.push_back(*by_result.at(""));
  return left;
}

}  // namespace conformance
