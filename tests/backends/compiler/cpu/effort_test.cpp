#include "backends/compiler/cpu/effort.h"

#include <gtest/gtest.h>

#include "backends/compiler/ir/arithmetic.h"
#include "backends/compiler/loops/schedule.h"
#include "tests/backends/compiler/cpu/reference.h"

namespace conformance::compiler::testing {
namespace {

using cpu::Effort;

Graph chain(int steps, std::int64_t elements) {
  Builder builder;
  Value x = builder.input({DType::Float32, {elements}});
  for (int step = 0; step < steps; ++step) x = (x * 0.75) + (step / 7.0);
  builder.output(reduce(Combiner::Sum, x, {0}));
  return builder.finish();
}

int quick_runs(int steps, std::int64_t elements) {
  cpu::EffortPolicy policy(loops::schedule(chain(steps, elements), {}), {});
  int runs = 0;
  while (runs < 1000 && policy.for_next_run({}) == Effort::Quick) ++runs;
  return runs;
}

TEST(Effort, ALongPlanIsOptimizedOnceThatHasPaid) {
  EXPECT_EQ(quick_runs(10, 1 << 15), 0);
  EXPECT_NEAR(quick_runs(1200, 1 << 15), 32, 2);
  EXPECT_EQ(quick_runs(1200, 1 << 22), 0);
  EXPECT_EQ(quick_runs(1200, 100), 1000);
}

TEST(Effort, ResultsKeepTheirBitsWhenTheCodeChanges) {
  Example example{chain(1200, 37), {Elements(DType::Float32, 37)}};
  for (int index = 0; index < 37; ++index) example.inputs[0].set(index, index / 3.0);
  const auto code = compile_for_cpu(example.graph, {.optimize_from = 2});
  const Results first = run(*code, example);
  for (int call = 0; call < 6; ++call) EXPECT_TRUE(run(*code, example) == first);
}

}  // namespace
}  // namespace conformance::compiler::testing
