#include <algorithm>
#include <optional>

#include "program/edits.h"
#include "program/flow/construct.h"
#include "reducers/edit.h"
#include "reducers/edits/blocks.h"

namespace conformance {
namespace {

using enum Construct;

/// Straight-line code that does some of what a compound statement does.
std::vector<Block> unwrappings(const Statement& statement) {
  const std::vector<Block>& blocks = statement.blocks;
  switch (construct_of(statement)) {
    case Def:
    case For:
    case While: return {};
    case Try: return {joined(blocks[0], blocks[2]), joined(blocks[1], blocks[2])};
    default: return blocks;
  }
}

Block inlined(const Statement& call, const Statement& definition) {
  Block block;
  for (std::size_t index = 1; index < definition.results.size(); ++index) {
    const std::string& name = definition.results[index];
    const Argument* given =
        index < call.arguments.size() ? &call.arguments[index] : call.keyword(name);
    block.push_back(binding(name, given ? *given : *definition.keyword(name)));
  }
  block = joined(std::move(block), definition.blocks[0]);
  if (block.empty() || construct_of(block.back()) != Return) return block;
  const Argument::List values = block.back().arguments;
  block.pop_back();
  for (std::size_t index = 0; index < std::min(values.size(), call.results.size()); ++index) {
    block.push_back(binding(call.results[index], values[index]));
  }
  return block;
}

/// The statement with the items of `collection` in place of a look-up in it.
std::optional<Block> without_look_up(const Statement& statement, const Statement& collection) {
  const Construct construct = construct_of(statement);
  if ((construct != GetItem && construct != Unpack) ||
      statement.arguments[0] != variable(collection.results[0])) {
    return std::nullopt;
  }
  const Argument::List& items = collection.arguments;
  if (construct == Unpack) {
    Block block;
    for (std::size_t index = 0; index < std::min(items.size(), statement.results.size()); ++index) {
      block.push_back(binding(statement.results[index], items[index]));
    }
    return block;
  }
  const Argument& key = statement.arguments[1];
  const Argument* item = items.empty() ? nullptr : key == literal(0) ? items.data() : &items.back();
  if (const auto* text = key.as<std::string>()) item = collection.keyword(*text);
  if (!item) return std::nullopt;
  return Block{binding(statement.results[0], *item)};
}

/// Copies of a function's statements of some constructs, for an edit that goes on to change it.
Block statements_of(const Function& function, std::initializer_list<Construct> constructs) {
  Block found;
  for (const Statement* statement : statements_in(function.body)) {
    if (std::ranges::count(constructs, construct_of(*statement)) > 0) found.push_back(*statement);
  }
  return found;
}

}  // namespace

void unwrap_blocks(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Function& function : program.functions) {
    rewrite(function, [&](const Statement& statement) {
      std::optional<Block> chosen;
      for (Block& block : unwrappings(statement)) {
        if (sites.take() && !chosen) chosen = std::move(block);
      }
      return chosen;
    });
  }
}

void inline_helpers(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Function& function : program.functions) {
    for (const Statement& helper : statements_of(function, {Def})) {
      const std::string& name = helper.results[0];
      if (count_reads(function.body, name) != 1 || !sites.take()) continue;
      // It may have had another helper inlined by now.
      std::optional<Statement> definition;
      rewrite(function, [&](const Statement& statement) -> std::optional<Block> {
        if (construct_of(statement) != Def || statement.results[0] != name) return std::nullopt;
        definition = statement;
        return Block();
      });
      rewrite(function, [&](const Statement& statement) -> std::optional<Block> {
        const bool calls =
            construct_of(statement) == Construct::Call && statement.arguments[0] == variable(name);
        return calls && definition ? std::optional(inlined(statement, *definition)) : std::nullopt;
      });
    }
  }
}

/// After `a = b`, the rest of the block can read `b`.
void forward_rebindings(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Function& function : program.functions) {
    for_each_block(function.body, [&](Block& block) {
      for (auto statement = block.begin(); statement != block.end();) {
        const Construct construct = construct_of(*statement);
        if ((construct != Set && construct != Let) || !sites.take()) {
          ++statement;
          continue;
        }
        const Argument value = statement->arguments.back();
        const auto* target = statement->arguments[0].as<Variable>();
        const std::string name = construct == Let ? statement->results[0]
                                 : target         ? target->name
                                                  : "";
        statement = block.erase(statement);
        replace_uses(std::span(statement, block.end()), name, value);
        if (&block == &function.body && value.as<Variable>()) {
          std::ranges::replace(function.returns, name, value.as<Variable>()->name);
        }
      }
    });
  }
}

void open_collections(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Function& function : program.functions) {
    for (const Statement& collection : statements_of(function, {Tuple, List, Dict})) {
      if (!sites.take()) continue;
      rewrite(function, [&](const Statement& statement) {
        return statement.results == collection.results ? Block()
                                                       : without_look_up(statement, collection);
      });
      replace_uses(function, collection.results[0], {collection.arguments});
    }
  }
}

}  // namespace conformance
