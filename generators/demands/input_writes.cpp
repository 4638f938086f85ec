#include "generators/demands/input_writes.h"

#include <algorithm>
#include <set>

#include "generators/demands/demands.h"
#include "program/catalogue.h"
#include "program/flow/construct.h"
#include "program/flow/writes.h"

namespace conformance {
namespace {

using Names = std::set<std::string>;

/// The names through which memory of the statement's operands can be reached afterwards.
std::vector<std::string> receivers(const Statement& statement, const Function& function) {
  std::vector<std::string> names = statement.results;
  const Construct construct = construct_of(statement);
  if (construct == Construct::Set || construct == Construct::Append ||
      construct == Construct::SetItem) {
    names.push_back(operands(statement).front());
  }
  const auto calls = [](Construct kind) {
    return kind == Construct::Call || kind == Construct::Combine;
  };
  if (!calls(construct) && construct != Construct::Return) return names;
  for (const Statement* other : statements_in(function.body)) {
    const Construct kind = construct_of(*other);
    if (kind == Construct::Def || calls(kind)) {
      names.insert(names.end(), other->results.begin(), other->results.end());
    }
  }
  return names;
}

}  // namespace

bool may_write_input(const Program& program, const Function& function) {
  if (std::ranges::none_of(function.body, mutates)) return false;
  Names inputs(function.parameters.begin(), function.parameters.end());
  for (const State& state : program.state) inputs.insert(state.name);
  const auto is_input = [&](const std::string& name) { return inputs.contains(name); };
  // A loop can carry a view back to an earlier statement.
  for (std::size_t before = 0; before != inputs.size();) {
    before = inputs.size();
    for (const Statement* statement : statements_in(function.body)) {
      if (std::ranges::any_of(written_variables(*statement), is_input)) return true;
      if (statement->is_operator() &&
          (mutates(*statement) ||
           !may_return_operand(find_operator(plain_operator(statement->op))))) {
        continue;
      }
      if (std::ranges::none_of(operands(*statement), is_input)) continue;
      for (std::string& name : receivers(*statement, function)) inputs.insert(std::move(name));
    }
  }
  return false;
}

}  // namespace conformance
