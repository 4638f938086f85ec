#include "reducers/stand_ins.h"

#include "program/catalogue.h"

namespace conformance {

Block stand_ins_for(const Statement& statement) {
  const Argument* operand = statement.keyword("out");
  for_each_leaf(statement, [&](const Argument& argument) {
    if (operand == nullptr && argument.as<Variable>()) operand = &argument;
  });
  const bool writes = mutates(statement);
  if (operand == nullptr || (statement.results.empty() && !writes)) return {};

  Block others;
  const auto add = [&](const std::string& op, Argument::List arguments = {}) {
    if (op == statement.op) return;
    arguments.insert(arguments.begin(), *operand);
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

}  // namespace conformance
