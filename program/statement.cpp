#include "program/statement.h"

#include <algorithm>

#include "program/running_statistics.h"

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

template <typename Item>
void collect(auto& block, bool operators_only, std::vector<Item*>& found) {
  for (Item& statement : block) {
    if (!operators_only || statement.is_operator()) found.push_back(&statement);
    for (auto& inner : statement.blocks) collect(inner, operators_only, found);
  }
}

auto collect(auto& block, bool operators_only) {
  std::vector<decltype(block.data())> found;
  collect(block, operators_only, found);
  return found;
}

}  // namespace

std::vector<Statement*> statements_in(Block& block) { return collect(block, false); }
std::vector<const Statement*> statements_in(const Block& block) { return collect(block, false); }
std::vector<Statement*> operators_in(Block& block) { return collect(block, true); }
std::vector<const Statement*> operators_in(const Block& block) { return collect(block, true); }

void for_each_block(Block& block, const std::function<void(Block&)>& visit) {
  for (Statement& statement : block) {
    for (Block& inner : statement.blocks) for_each_block(inner, visit);
  }
  visit(block);
}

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

std::string_view base_name(std::string_view op) {
  if (!op.starts_with("aten.")) return op;
  op.remove_prefix(op.find('.') + 1);
  return op.substr(0, op.find('.'));
}

std::size_t count_reads(const Block& block, std::string_view name) {
  std::size_t count = 0;
  for (const Statement* statement : statements_in(block)) {
    for_each_leaf(*statement, [&](const Argument& argument) {
      count += argument.as<Variable>() && argument.as<Variable>()->name == name ? 1 : 0;
    });
  }
  return count;
}

bool mutates(const Statement& statement) {
  if (!statement.is_operator()) {
    return std::ranges::any_of(
        statement.blocks, [](const Block& block) { return std::ranges::any_of(block, mutates); });
  }
  // In a plain ATen call the overload's name follows the trailing underscore.
  return statement.op.ends_with('_') || statement.op.find("_.") != std::string::npos ||
         statement.keyword("out") != nullptr || !updated_statistics(statement).empty();
}

}  // namespace conformance
