#include "backends/compiler/loops/schedule.h"

#include <algorithm>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "backends/compiler/ir/arithmetic.h"
#include "program/error.h"

namespace conformance::compiler::loops {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

Plan plan_of(const Builder& builder, const ScheduleOptions& options = {}) {
  Plan plan = schedule(builder.finish(), options);
  verify(plan);
  return plan;
}

Value matrix(Builder& builder, const Size& rows = 512) {
  return builder.input({DType::Float32, {rows, 256}});
}

Value along_rows(Combiner combiner, Value x) {
  return broadcast(reduce(combiner, x, {1}), x.sizes());
}

Value softmax(Value x) {
  const Value weights = exp(x - along_rows(Combiner::Max, x));
  return weights / along_rows(Combiner::Sum, weights);
}

int statements_in(const Plan& plan) {
  int count = 0;
  for (const Step& step : plan.steps) {
    for (const Section& section : std::get<Kernel>(step).sections)
      count += section.statements.size();
  }
  return count;
}

TEST(Schedule, SoftmaxIsOneKernelThatExponentiatesOnce) {
  Builder builder;
  builder.output(softmax(matrix(builder, Size::symbol(0))));
  EXPECT_EQ(format_as(plan_of(builder)), R"(b0: float32[256*s0] = input 0
b1: float32[256*s0] = output 0
kernel0 (i0 < s0)
  loop (i1 < 256 in lanes)
    r0: float32 = b0[256*i0 + i1]
    r1: float32 = fold max(r0)
  loop (i1 < 256 in lanes)
    r2: float32 = b0[256*i0 + i1]
    r3: float32 = sub(r2, r1)
    r4: float32 = exp(r3)
    r5: float32 = fold sum(r4)
  loop (i1 < 256 in lanes)
    r6: float32 = recall(r4)
    r7: float32 = div(r6, r5)
    b1[256*i0 + i1] = r7
)");
}

TEST(Schedule, MovementBecomesPairedLoadsAndStores) {
  Builder builder;
  const Value pairs = reshape(matrix(builder), {512, 128, 2});
  const Value swapped = concat({-slice(pairs, {2, 1}, 1), slice(pairs, {2, 0}, 1)}, 2);
  builder.output(reshape(swapped, {512, 256}));
  const Plan plan = plan_of(builder);
  ASSERT_EQ(plan.steps.size(), 1);
  EXPECT_THAT(format_as(plan), HasSubstr("kernel0 (i0 < 65536 in lanes)\n"));
  EXPECT_EQ(statements_in(plan), 3) << format_as(plan);
}

TEST(Schedule, RowAndColumnSumsShareOnePassOverTheMatrix) {
  Builder builder;
  const Value x = sin(matrix(builder));
  builder.output(x - along_rows(Combiner::Sum, x));
  builder.output(reduce(Combiner::Sum, x, {0}));
  const Plan plan = plan_of(builder);
  const auto reads_input = [](const Step& step) { return std::ranges::count(buffers_of(step), 0); };
  EXPECT_EQ(std::ranges::count_if(plan.steps, reads_input), 1);
  EXPECT_THAT(format_as(plan), Not(HasSubstr("[131072] = slot")));
}

TEST(Schedule, CostlyWorkIsNotRepeatedByABroadcast) {
  Builder builder;
  const Value x = matrix(builder);
  builder.output(x * broadcast(exp(builder.input({DType::Float32, {256}})), x.sizes()));
  EXPECT_THAT(format_as(plan_of(builder)), HasSubstr("kernel0 (i0 < 256 in lanes)"));
}

TEST(Schedule, AxesFollowMemoryAndJoin) {
  Builder builder;
  const Sizes strides{1, 40, 5};
  builder.output(-builder.input({DType::Float32, {5, 6, 8}}, strides), strides);
  EXPECT_THAT(format_as(plan_of(builder)), HasSubstr("kernel0 (i0 < 240 in lanes)"));
}

TEST(Schedule, LargeProductsReadTransposedInputsInPlace) {
  Builder builder;
  const Value x = builder.input({DType::Float32, {1, 64, 48}});
  builder.output(matmul(x, permute(x, {0, 2, 1})));
  const Plan plan = plan_of(builder);
  ASSERT_EQ(plan.steps.size(), 1);
  EXPECT_TRUE(std::holds_alternative<Call>(plan.steps[0]));
  EXPECT_EQ(plan.slots, 0);
}

/// Every round needs the one before at two places, and through a fold.
void build_chain(Builder& builder, int rounds) {
  Value x = matrix(builder);
  for (int round = 0; round < rounds; ++round) x = softmax(softmax(x + flip(x, 0)));
  builder.output(x);
}

TEST(Schedule, CodeGrowsLinearlyAndMemoryNotAtAll) {
  Builder few;
  Builder many;
  build_chain(few, 10);
  build_chain(many, 100);
  EXPECT_LE(statements_in(plan_of(many)), 11 * statements_in(plan_of(few)));
  EXPECT_EQ(plan_of(many).slots, plan_of(few).slots);
  EXPECT_GE(plan_of(many, {.reuse = false}).slots, 99);
}

TEST(Schedule, SwitchesTurnOffFusionAndLanes) {
  Builder builder;
  builder.output(softmax(matrix(builder)));
  const Plan plan = plan_of(builder, {.fuse = false, .vectorize = false});
  EXPECT_EQ(plan.steps.size(), 5);
  EXPECT_THAT(format_as(plan), Not(HasSubstr("lanes")));
}

TEST(Verify, NamesWhatIsBroken) {
  Builder builder;
  build_chain(builder, 3);
  const auto first_loop = [](Plan& plan) -> Section& {
    return std::get<Kernel>(plan.steps.front()).sections.front();
  };
  const std::vector<std::pair<std::string, std::function<void(Plan&)>>> damage{
      {"out of scope", [&](Plan& plan) { std::ranges::reverse(first_loop(plan).statements); }},
      {"outside a loop", [&](Plan& plan) { first_loop(plan).is_loop = false; }},
      {"another dtype", [](Plan& plan) { plan.buffers[0].dtype = DType::Int32; }},
      {"before it is written", [](Plan& plan) { std::ranges::reverse(plan.steps); }},
      {"never written", [](Plan& plan) { plan.steps.pop_back(); }},
      {"share a slot",
       [](Plan& plan) {
         for (Buffer& buffer : plan.buffers) buffer.index = 0;
       }},
  };
  for (const auto& [problem, edit] : damage) {
    Plan plan = plan_of(builder);
    edit(plan);
    EXPECT_THAT([&] { verify(plan); }, ThrowsMessage<InternalError>(HasSubstr(problem)));
  }
}

}  // namespace
}  // namespace conformance::compiler::loops
