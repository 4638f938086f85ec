#include "reducers/stand_ins.h"

#include <algorithm>
#include <ranges>

#include "program/catalogue.h"

namespace conformance {
namespace {

Block stand_ins_on(const Argument& operand, const Statement& statement) {
  const bool writes = mutates(statement);
  Block others;
  const auto add = [&](const std::string& op, Argument::List arguments = {}) {
    if (op == statement.op) return;
    arguments.insert(arguments.begin(), operand);
    others.push_back({.op = op, .arguments = std::move(arguments), .idiom = statement.idiom});
    if (!statement.results.empty()) others.back().results = {statement.results[0]};
  };
  const Operator* row = find_operator(statement.op);
  if (row != nullptr && row->group == Group::View && !writes) {
    add("transpose", {literal(0), literal(-1)});
    add("unsqueeze", {literal(0)});
    add("narrow", {literal(0), literal(0), literal(1)});
    return others;
  }
  for (const std::string op : {"neg", "sin", "exp", "abs", "square", "logical_not"}) {
    add(writes ? op + "_" : op);
  }
  return others;
}

}  // namespace

std::vector<Block> stand_ins_for(const Statement& statement) {
  const bool writes = mutates(statement);
  if (statement.results.empty() && !writes) return {};
  Argument::List operands;
  if (const Argument* out = statement.keyword("out")) operands.push_back(*out);
  for_each_leaf(statement, [&](const Argument& argument) {
    if (argument.as<Variable>() && std::ranges::count(operands, argument) == 0) {
      operands.push_back(argument);
    }
  });
  // Only a write's target may be written to.
  std::vector<Block> stand_ins;
  for (const Argument& operand : operands | std::views::take(writes ? 1 : 2)) {
    stand_ins.push_back(stand_ins_on(operand, statement));
  }
  return stand_ins;
}

}  // namespace conformance
