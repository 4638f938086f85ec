// A compiler that gets one kind of combinator wrong is caught, and little else is left to read.

#include <algorithm>

#include <gtest/gtest.h>

#include "generators/generator.h"
#include "oracles/eager_evaluator.h"
#include "oracles/judge.h"
#include "oracles/reference.h"
#include "program/flow/combinator.h"
#include "program/flow/construct.h"
#include "program/python/source.h"
#include "reducers/edits/blocks.h"
#include "reducers/reduce.h"

namespace conformance {
namespace {

using Fault = std::function<std::optional<Block>(const Statement&)>;

/// The last result of each such statement is doubled.
Fault doubling(const std::string& op) {
  return [op](Statement statement) -> std::optional<Block> {
    if (statement.op != op || statement.results.empty()) return std::nullopt;
    const std::string name = std::exchange(statement.results.back(), "right");
    return Block{statement, {{name}, "add", {variable("right"), variable("right")}}};
  };
}

bool is_caught(const Program& program, const Fault& fault) {
  Program miscompiled = program;
  rewrite(miscompiled.functions[0], fault);
  return miscompiled != program &&
         judge(program, {.compiled = run_reference(miscompiled)}).verdict == Verdict::Mismatch;
}

/// The first generated program on which the fault shows, reduced.
Program find_and_reduce(const std::string& profile, const Fault& fault) {
  const auto evaluator = make_eager_evaluator();
  Generator generator({.profile = profile}, *evaluator);
  const auto fails = [&](const Program& program) { return is_caught(program, fault); };
  for (int index = 0; index < 300; ++index) {
    Program program = generator.generate(1, index);
    if (!fails(program)) continue;
    reduce(program, Depth::Structure, {trace_reference, fails, /*swaps_operators=*/false});
    return program;
  }
  throw std::runtime_error("no case shows the fault");
}

void expect_few_lines(const Program& program) {
  const Function& function = program.functions[0];
  EXPECT_LE(combinators_in(function).size(), 1) << python_source(program);
  EXPECT_LE(operator_count(program), 4) << python_source(program);
  EXPECT_LE(statements_in(function.body).size(), 10) << python_source(program);
}

TEST(Combinators, AWrongResultOfEachIsFoundAndReduced) {
  const std::map<std::string, std::vector<std::string>> kinds = {
      {"higher_order", {"cond", "while_loop", "scan", "associative_scan", "map", "checkpoint"}},
      {"flex_attention", {"flex_attention"}},
      {"extensions", {"autograd_function", "custom_op"}},
      {"transforms", {"vmap", "grad", "vjp", "jvp", "jacrev", "jacfwd", "gradients"}}};
  for (const auto& [profile, names] : kinds) {
    for (const std::string& name : names) {
      SCOPED_TRACE(name);
      expect_few_lines(find_and_reduce(profile, doubling("py." + name)));
    }
  }
}

TEST(Combinators, AnIgnoredBackwardIsFoundAndReduced) {
  expect_few_lines(find_and_reduce("extensions", [](Statement statement) -> std::optional<Block> {
    if (statement.op != "py.autograd_function") return std::nullopt;
    statement.op = "py.call";
    statement.arguments.erase(statement.arguments.begin() + 1);
    return Block{statement};
  }));
}

TEST(Combinators, ALostWriteOfACustomOperatorIsFoundAndReduced) {
  expect_few_lines(find_and_reduce("extensions", [](const Statement& statement) {
    const bool only_writes = statement.op == "py.custom_op" && statement.results.empty();
    return only_writes ? std::optional(Block()) : std::nullopt;
  }));
}

}  // namespace
}  // namespace conformance
