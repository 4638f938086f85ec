#include <algorithm>

#include "program/flow/combinator.h"
#include "program/flow/construct.h"
#include "reducers/edit.h"
#include "reducers/edits/blocks.h"

namespace conformance {
namespace {

/// A plain call of the helper, which defines the statement's first results. The others become the
/// statement's first argument.
Block plain_call(const Statement& statement, const Argument& helper, Argument::List arguments,
                 std::size_t results) {
  arguments.insert(arguments.begin(), helper);
  Block block = {make_statement(Construct::Call, std::move(arguments))};
  block[0].results.assign(statement.results.begin(), statement.results.begin() + results);
  for (const std::string& name : std::span(statement.results).subspan(results)) {
    block.push_back(binding(name, passed_by(statement).front()));
  }
  return block;
}

/// The ways to run one of the statement's helpers just once. It gets whole tensors where it had
/// slices, which does for the many that broadcast.
std::vector<Block> plain_forms(const Statement& statement) {
  if (statement.op == "py.checkpoint") {
    Statement call = statement;
    call.op = make_statement(Construct::Call).op;
    return {{call}};
  }
  if (!is_combinator(statement)) return {};
  const std::span<const Argument> helpers = helpers_of(statement);
  Argument::List passed(passed_by(statement).begin(), passed_by(statement).end());
  const std::size_t count = statement.results.size();
  const auto form = [&](std::size_t helper, std::size_t results) {
    return plain_call(statement, helpers[helper], passed, results);
  };
  switch (combinator_of(statement)) {
    using enum Combinator;
    case Cond: return {form(0, count), form(1, count)};
    case WhileLoop: return {form(1, count)};
    case AssociativeScan:
      std::ranges::copy(passed_by(statement), std::back_inserter(passed));
      return {form(0, count)};
    case Grad: return {form(0, 1)};
    case Vjp: passed.pop_back(); return {form(0, 1)};
    case Jvp: passed.resize(passed.size() / 2); return {form(0, 1)};
    case FlexAttention:
    case Gradients: return {};
    default: return {form(0, count)};
  }
}

/// Removes an argument, and the parameter that each helper has for it.
void drop_argument(Function& function, Statement& statement, std::size_t index) {
  const auto erase = [&](auto& items, std::size_t first) {
    items.erase(items.begin() + first + index);
  };
  const std::span<const Argument> helpers = helpers_of(statement);
  for (Statement* other : statements_in(function.body)) {
    if (construct_of(*other) != Construct::Def) continue;
    const auto helper = std::ranges::find(helpers, variable(other->results[0]));
    if (helper == helpers.end()) continue;
    if (is_extension(statement) && helper != helpers.begin()) {
      erase(other->blocks[0].back().arguments, 0);
    } else {
      erase(other->results, 1);
    }
  }
  for (auto& [name, value] : statement.keywords) {
    if (name == "in_dims") erase(*value.as<Argument::List>(), 0);
  }
  erase(statement.arguments, statement.arguments.size() - passed_by(statement).size());
}

/// Whether its arguments are no more than those of its helpers, which nothing else uses.
bool passes_on(const Function& function, const Statement& statement) {
  const Combinator combinator = combinator_of(statement);
  return (combinator == Combinator::Cond || combinator == Combinator::Map ||
          combinator == Combinator::Vmap || is_extension(statement)) &&
         std::ranges::all_of(helpers_of(statement), [&](const Argument& helper) {
           return helper.as<None>() || count_reads(function.body, helper.as<Variable>()->name) == 1;
         });
}

}  // namespace

void unwrap_combinators(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Function& function : program.functions) {
    rewrite(function, [&](const Statement& statement) {
      std::optional<Block> chosen;
      for (Block& block : plain_forms(statement)) {
        if (sites.take() && !chosen) chosen = std::move(block);
      }
      return chosen;
    });
  }
}

/// An argument that a helper still reads leaves the program invalid.
void drop_passed_arguments(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Function& function : program.functions) {
    for (Statement* statement : statements_in(function.body)) {
      if (!is_combinator(*statement) || !passes_on(function, *statement)) continue;
      for (std::size_t index = passed_by(*statement).size(); index-- > 0;) {
        if (sites.take()) drop_argument(function, *statement, index);
      }
    }
  }
}

}  // namespace conformance
