#include "tests/backends/compiler/cpu/random_graph.h"

#include <cstdlib>

#include <fmt/ranges.h>
#include <gtest/gtest.h>

namespace conformance::compiler::testing {
namespace {

/// CONFORMANCE_TEST_SCALE multiplies the number of graphs, for a longer search.
void expect_agreement(int first_seed, int count, bool symbolic, CpuOptions options) {
  const char* scale = std::getenv("CONFORMANCE_TEST_SCALE");
  if (scale != nullptr) count *= std::stoi(scale);
  std::string loops;
  options.emit = "loops";
  options.print = [&](std::string_view text) { loops = text; };
  for (int seed = first_seed; seed < first_seed + count; ++seed) {
    const Example example = random_example(seed, symbolic);
    ASSERT_TRUE(execute(example, options) == interpret(example))
        << fmt::format("seed {}, symbols {}\n{}\n{}", seed, example.symbols, example.graph, loops);
  }
}

TEST(RandomGraphs, MatchTheReference) { expect_agreement(0, 400, false, {}); }

TEST(RandomGraphs, MatchWithSymbolicSizes) { expect_agreement(1'000'000, 150, true, {}); }

TEST(RandomGraphs, MatchWhenOptimized) {
  expect_agreement(2'000'000, 30, true, {.threads = 2, .optimize_from = 0});
  expect_agreement(2'500'000, 30, false, {.optimize_from = 0});
}

TEST(RandomGraphs, MatchWithEveryPassOff) {
  expect_agreement(3'000'000, 60, false, {.fuse = false, .vectorize = false, .reuse = false});
}

TEST(RandomGraphs, MatchOnNarrowerVectors) {
  using enum cpu::InstructionSet;
  for (const cpu::InstructionSet instructions : {Sse2, Avx2}) {
    if (!cpu::host_supports(instructions)) continue;
    expect_agreement(4'000'000, 40, false, {.instructions = instructions});
  }
}

}  // namespace
}  // namespace conformance::compiler::testing
