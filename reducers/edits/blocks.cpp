#include "reducers/edits/blocks.h"

#include <algorithm>

#include "program/flow/construct.h"

namespace conformance {

using enum Construct;

void rewrite(Function& function,
             const std::function<std::optional<Block>(const Statement&)>& replacement) {
  for_each_block(function.body, [&](Block& block) {
    Block rewritten;
    for (const Statement& statement : block) {
      std::ranges::move(replacement(statement).value_or(Block{statement}),
                        std::back_inserter(rewritten));
    }
    block = std::move(rewritten);
  });
}

Statement binding(const std::string& name, Statement source) {
  source.results = {name};
  return source;
}

Statement binding(const std::string& name, const Argument& value) {
  return binding(name, make_statement(Let, {value}));
}

Block joined(Block first, const Block& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Block without_jumps(Block body) {
  std::erase_if(body, [](const Statement& statement) {
    return construct_of(statement) == Break || construct_of(statement) == Continue;
  });
  for (Statement& statement : body) {
    if (construct_of(statement) == For || construct_of(statement) == While) continue;
    for (Block& inner : statement.blocks) inner = without_jumps(std::move(inner));
  }
  return body;
}

}  // namespace conformance
