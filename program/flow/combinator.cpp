#include "program/flow/combinator.h"

#include <algorithm>
#include <set>

#include "program/flow/construct.h"

namespace conformance {
namespace {

std::size_t count_helpers(Combinator combinator) {
  switch (combinator) {
    using enum Combinator;
    case Gradients: return 0;
    case Cond:
    case WhileLoop:
    case AutogradFunction:
    case CustomOp: return 2;
    default: return 1;
  }
}

}  // namespace

Combinator combinator_of(const Statement& statement) {
  return *parse_enum<Combinator>(find_construct(statement.op)->name);
}

Statement make_statement(Combinator combinator, std::vector<Argument> arguments,
                         std::vector<Keyword> keywords) {
  return {.op = std::string("py.").append(name_of(combinator)),
          .arguments = std::move(arguments),
          .keywords = std::move(keywords)};
}

bool is_combinator(const Statement& statement) {
  return construct_of(statement) == Construct::Combine;
}

std::vector<const Statement*> combinators_in(const Function& function) {
  std::vector<const Statement*> found = statements_in(function.body);
  std::erase_if(found, [](const Statement* statement) { return !is_combinator(*statement); });
  return found;
}

bool is_transform(const Statement& statement) {
  return is_combinator(statement) && combinator_of(statement) >= Combinator::Vmap &&
         combinator_of(statement) <= Combinator::Jacfwd;
}

bool is_extension(const Statement& statement) {
  return is_combinator(statement) && (combinator_of(statement) == Combinator::AutogradFunction ||
                                      combinator_of(statement) == Combinator::CustomOp);
}

std::span<const Argument> helpers_of(const Statement& statement) {
  const std::span arguments(statement.arguments);
  if (!is_combinator(statement)) {
    return arguments.first(construct_of(statement) == Construct::Call ? 1 : 0);
  }
  const Combinator combinator = combinator_of(statement);
  return arguments.subspan(combinator == Combinator::Cond ? 1 : 0, count_helpers(combinator));
}

std::span<const Argument> passed_by(const Statement& statement) {
  const std::span<const Argument> helpers = helpers_of(statement);
  return std::span(statement.arguments)
      .subspan(helpers.data() - statement.arguments.data() + helpers.size());
}

const Statement* find_helper(const Block& block, const Argument& helper) {
  for (const Statement* statement : statements_in(block)) {
    if (construct_of(*statement) == Construct::Def && variable(statement->results[0]) == helper) {
      return statement;
    }
  }
  return nullptr;
}

std::span<const std::string> parameters_of(const Statement& definition) {
  return std::span(definition.results).subspan(1);
}

std::vector<std::string> captures_of(const Statement& definition) {
  std::set<std::string> known(definition.results.begin(), definition.results.end());
  std::vector<std::string> captures;
  for (const Statement* statement : statements_in(definition.blocks[0])) {
    for (std::string& name : operands(*statement)) {
      if (known.insert(name).second) captures.push_back(std::move(name));
    }
    known.insert(statement->results.begin(), statement->results.end());
  }
  return captures;
}

Scalar option_of(const Statement& statement, std::string_view name, Scalar usual) {
  const Argument* given = statement.keyword(name);
  return given ? *given->as<Scalar>() : usual;
}

}  // namespace conformance
