#include <algorithm>

#include <gtest/gtest.h>
#include <malloc.h>

#include "backends/compiler/option_names.h"
#include "backends/compiler/worker/eager_fallback.h"
#include "backends/compiler/worker/program_runner.h"
#include "generators/generator.h"
#include "oracles/eager_evaluator.h"
#include "oracles/judge.h"
#include "program/error.h"
#include "program/flow/combinator.h"
#include "program/json/case.h"

namespace conformance::compiler {
namespace {

std::vector<Program> generate(const std::string& profile, std::uint64_t seed, int count) {
  const auto evaluator = make_eager_evaluator();
  Generator generator({.profile = profile}, *evaluator);
  std::vector<Program> programs;
  programs.reserve(count);
  for (int index = 0; index < count; ++index) programs.push_back(generator.generate(seed, index));
  return programs;
}

Judgement test(const Program& program, const Switches& switches) {
  return judge(program,
               run_program(program, apply_switches({.fallback = run_on_libtorch, .verify = true},
                                                   switches)));
}

void expect_passes(const std::vector<Program>& programs, const Switches& switches) {
  std::size_t passed = 0;
  for (const Program& program : programs) {
    const Judgement judgement = test(program, switches);
    passed += judgement.verdict == Verdict::Pass ? 1 : 0;
    // It declines derivatives inside a function, and `fullgraph` around a `cond` or a `while_loop`.
    if (judgement.verdict == Verdict::Unsupported &&
        !combinators_in(program.functions[0]).empty()) {
      continue;
    }
    EXPECT_TRUE(judgement.verdict == Verdict::Pass || judgement.verdict == Verdict::Inconclusive)
        << name_of(judgement.verdict) << ": " << judgement.detail << '\n'
        << print_case(program);
  }
  EXPECT_GT(passed, programs.size() * 8 / 10);
}

TEST(Programs, AgreeWithEager) { expect_passes(generate("default", 1, 80), {}); }

TEST(Programs, WithControlFlowAgreeWithEager) { expect_passes(generate("frontend", 1, 80), {}); }

TEST(Programs, WithCombinatorsAgreeWithEager) {
  expect_passes(generate("extensions", 1, 20), {});
  expect_passes(generate("higher_order", 1, 20), {});
}

TEST(Programs, OfCoreOperatorsNeedNoFallback) {
  expect_passes(generate("core", 2, 30), {{"fallback", "false"}});
}

TEST(Programs, AgreeWithTheOptionalPassesOff) {
  expect_passes(generate("backward", 3, 30), {{"simplify", "false"}, {"min_cut", "false"}});
}

TEST(Programs, AgreeWithSymbolicSizes) {
  std::vector<Program> programs = generate("dynamic", 4, 20);
  for (Program& program : programs) program.options.dynamic = true;
  expect_passes(programs, {});
}

TEST(Programs, AreJudgedAsSingleWhenNarrowed) {
  const std::vector<Program> programs = generate("complex", 6, 40);
  expect_passes(programs, {{"narrow", "true"}});
  EXPECT_TRUE(std::ranges::any_of(programs, [](const Program& program) {
    Outcome undeclared = run_program(program, {.fallback = run_on_libtorch, .narrow = true});
    undeclared.single_precision = false;
    return judge(program, undeclared).verdict == Verdict::Mismatch;
  }));
}

TEST(Programs, AgreeWhenInterpretedAtAnyStage) {
  const std::vector<Program> programs = generate("default", 7, 30);
  for (const char* stage : {"primitives", "simplified", "final"}) {
    expect_passes(programs, {{"interpret", stage}});
  }
}

TEST(Programs, AgreeWhenOnePrimitiveAloneIsCompiled) {
  const std::vector<Program> programs = generate("default", 9, 20);
  for (const char* primitive : {"constant", "mul", "broadcast", "reduce"}) {
    expect_passes(programs, {{"interpret", "widened"}, {"isolate", primitive}});
  }
}

TEST(Programs, LeaveNothingOnTheHeap) {
  const std::vector<Program> programs = generate("default", 8, 20);
  const auto heap_after_rounds = [&](int rounds) {
    while (rounds-- > 0) {
      for (const Program& program : programs) run_program(program, {.fallback = run_on_libtorch});
    }
    return static_cast<std::int64_t>(mallinfo().uordblks);
  };
  // The first rounds fill caches.
  const std::int64_t warm = heap_after_rounds(3);
  EXPECT_LT(heap_after_rounds(5) - warm, 32 * 1024);
}

TEST(Faults, AreCaughtAsWhatTheyAre) {
  const std::vector<Program> programs = generate("core", 5, 100);
  const auto is_caught = [&](const std::string& fault, Verdict verdict,
                             std::optional<Check> check) {
    return std::ranges::any_of(programs, [&](const Program& program) {
      const Judgement judgement = test(program, {{"plant", fault}});
      return judgement.verdict == verdict && (!check || judgement.discrepancy->check == check);
    });
  };
  EXPECT_TRUE(is_caught("literal_real_part", Verdict::Mismatch, Check::Value));
  EXPECT_TRUE(is_caught("dropped_conjugate", Verdict::Mismatch, Check::Gradient));
  EXPECT_TRUE(is_caught("complex_literal_crash", Verdict::Crash, std::nullopt));
}

TEST(Faults, OfTheFrontEndAreCaught) {
  const std::vector<Program> programs = generate("frontend", 5, 300);
  for (const char* fault :
       {"stale_branch", "stale_grad_mode", "ignored_no_grad", "resume_detached", "lost_state"}) {
    EXPECT_TRUE(std::ranges::any_of(programs, [&](const Program& program) {
      return is_failure(test(program, {{"plant", fault}, {"interpret", "primitives"}}).verdict);
    })) << fault;
  }
}

TEST(OptionNames, AreAllUnderstood) {
  for (const std::string_view name : option_names) {
    EXPECT_THROW(apply_switches({}, {{std::string(name), "?"}}), UserError) << name;
  }
}

}  // namespace
}  // namespace conformance::compiler
