#include "program/statement.h"

#include <algorithm>

namespace conformance {
namespace {

void visit_argument(auto& argument, const auto& visit) {
  if (auto* list = argument.template as<Argument::List>()) {
    for (auto& item : *list) visit_argument(item, visit);
  } else {
    visit(argument);
  }
}

void visit_statement(auto& statement, const auto& visit) {
  for (auto& argument : statement.arguments) visit_argument(argument, visit);
  for (auto& keyword : statement.keywords) visit_argument(keyword.value, visit);
}

}  // namespace

Argument integer_list(const std::vector<std::int64_t>& values) {
  Argument::List list;
  list.reserve(values.size());
  for (const std::int64_t value : values) list.push_back(literal(value));
  return {std::move(list)};
}

const Argument* Statement::keyword(std::string_view name) const {
  const auto found = std::ranges::find(keywords, name, &Keyword::name);
  return found == keywords.end() ? nullptr : &found->value;
}

void for_each_leaf(Statement& statement, const std::function<void(Argument&)>& visit) {
  visit_statement(statement, visit);
}

void for_each_leaf(const Statement& statement, const std::function<void(const Argument&)>& visit) {
  visit_statement(statement, visit);
}

std::vector<std::string> operands(const Statement& statement) {
  std::vector<std::string> names;
  for_each_leaf(statement, [&](const Argument& argument) {
    if (const auto* read = argument.as<Variable>()) names.push_back(read->name);
  });
  return names;
}

bool mutates(const Statement& statement) {
  // In a plain ATen call the overload's name follows the trailing underscore.
  return statement.op.ends_with('_') || statement.op.find("_.") != std::string::npos ||
         statement.keyword("out") != nullptr;
}

}  // namespace conformance
