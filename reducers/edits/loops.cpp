#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "program/edits.h"
#include "program/flow/construct.h"
#include "reducers/edit.h"
#include "reducers/edits/blocks.h"

namespace conformance {
namespace {

using enum Construct;

/// Past this many copies of its body a loop is the plainer way to write it.
constexpr int max_copies = 3;

bool is_loop(const Statement* statement) {
  return construct_of(*statement) == For || construct_of(*statement) == While;
}

/// The statement that gives a `for` its item in one round.
Statement item_of(const Statement& loop, int round, const Function& function, const Trace& trace) {
  const Argument& source = loop.arguments[0];
  if (const auto* items = source.as<Argument::List>(); items && round < std::ssize(*items)) {
    return make_statement(Let, {(*items)[round]});
  }
  const auto* read = source.as<Variable>();
  // A trace has numbers, but no collections.
  const auto is_number = [&](const auto& call) { return call.second.contains(read->name); };
  if (!read || std::ranges::any_of(trace.calls, is_number)) {
    return make_statement(Let, {literal(round)});
  }
  for (const Statement* other : statements_in(function.body)) {
    if (construct_of(*other) == Dict && other->results[0] == read->name &&
        round < std::ssize(other->keywords)) {
      return make_statement(Let, {Argument{other->keywords[round].name}});
    }
  }
  return make_statement(GetItem, {source, literal(round)});
}

/// One round of a loop, as straight-line code.
Block round_of(const Statement& loop, int round, const Function& function, const Trace& trace) {
  Block body = without_jumps(loop.blocks[0]);
  if (construct_of(loop) == While) return body;
  return joined({binding(loop.results[0], item_of(loop, round, function, trace))}, body);
}

std::set<std::string> names_in(const Program& program, const Function& function) {
  std::set<std::string> names(function.parameters.begin(), function.parameters.end());
  for (const State& state : program.state) names.insert(state.name);
  for (const Statement* statement : statements_in(function.body)) {
    names.insert(statement->results.begin(), statement->results.end());
  }
  return names;
}

/// A function defines each name once, so a copy of a block needs names of its own.
Block with_new_names(Block block, std::set<std::string>& taken) {
  for (Statement* statement : statements_in(block)) {
    for (std::string& name : statement->results) {
      std::string fresh = name;
      for (int number = 2; !taken.insert(fresh).second; ++number) {
        fresh = fmt::format("{}_{}", name, number);
      }
      replace_uses(block, name, variable(fresh));
      // A helper's parameter is also the keyword of its default and of its calls.
      for (Statement* other : statements_in(block)) {
        if (other->is_operator() || construct_of(*other) == Dict) continue;
        for (Keyword& keyword : other->keywords) {
          if (keyword.name == name) keyword.name = fresh;
        }
      }
      name = std::move(fresh);
    }
  }
  return block;
}

}  // namespace

/// A site is a round of a loop, which takes the loop's place.
void unwrap_loops(Program& program, const Trace& trace, Sites& sites) {
  for (Function& function : program.functions) {
    const Function before = function;
    rewrite(function, [&](const Statement& loop) {
      std::optional<Block> chosen;
      if (!is_loop(&loop)) return chosen;
      // A counter of 0 would hide what it multiplies, so the second round goes first.
      for (const int round : {1, 0}) {
        if (sites.take() && !chosen) chosen = round_of(loop, round, before, trace);
      }
      return chosen;
    });
  }
}

/// For a failure that needs what one round leaves to the next, and not the loop. The earlier rounds
/// can then be cut like any other statements.
void unroll_loops(Program& program, const Trace& trace, Sites& sites) {
  for (Function& function : program.functions) {
    const Function before = function;
    std::set<std::string> taken = names_in(program, function);
    rewrite(function, [&](const Statement& loop) {
      std::optional<Block> chosen;
      if (!is_loop(&loop)) return chosen;
      // Copying an inner loop would leave no fewer loops.
      const bool is_innermost = std::ranges::none_of(statements_in(loop.blocks[0]), is_loop);
      for (int copies = 2; copies <= max_copies; ++copies) {
        if (!sites.take() || chosen || !is_innermost) continue;
        chosen.emplace();
        for (int round = 0; round < copies; ++round) {
          chosen = joined(*std::move(chosen),
                          with_new_names(round_of(loop, round, before, trace), taken));
        }
      }
      return chosen;
    });
  }
}

/// A loop that the failure needs goes round a fixed number of times, and as few as will do.
void shorten_loops(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Function& function : program.functions) {
    for (Statement* loop : statements_in(function.body)) {
      if (construct_of(*loop) != For) continue;
      const Argument source = loop->arguments[0];
      const auto* count = source.as<Scalar>();
      for (int rounds = 1; rounds <= max_copies; ++rounds) {
        const bool is_simpler = !count || rounds < count->to_int();
        if (sites.take() && is_simpler && loop->arguments[0] == source) {
          loop->arguments[0] = literal(rounds);
        }
      }
    }
  }
}

}  // namespace conformance
