#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/oracles/compilers.h"

namespace conformance::testing {
namespace {

using ::testing::HasSubstr;

/// Two calls of a dropout, and the backward of the first.
Program dropout_of(const std::string& sizes) {
  return program_of("x = random(float32, " + sizes + R"(, low=1, high=2).grad()
def fn(x):
    return aten.dropout(x.log1p(), 0.5, True).sin()
out = fn(x)
fn(x)
backward(out)
)");
}

/// Judges a compiler that has random numbers of its own.
Judgement judge_other_draws(const Program& program, const std::function<void(Execution&)>& edit) {
  Outcome outcome{.compiled = run_reference(program, 1'000'000)};
  edit(outcome.compiled);
  return judge(program, outcome);
}

TEST(Chance, EqualSeedsAreJudgedLikeAnyOtherProgram) {
  const Program program = dropout_of("2, 40");
  for (const std::size_t step : {0, 1, 2}) {
    const auto scaled = [&](double factor) {
      return judge_edited(program, [&](Execution& run) { scale(elements(run, step), factor); });
    };
    EXPECT_EQ(scaled(1 + 6e-7).verdict, Verdict::Pass);
    EXPECT_EQ(scaled(1.01).verdict, Verdict::Mismatch);
    EXPECT_TRUE(scaled(1.01).draws);
  }
  const Program normal =
      program_of("def fn(x):\n  return aten.randn_like(x.exp())\nfn(random(float32, 3))");
  EXPECT_EQ(judge_edited(normal, [](Execution& run) { scale(elements(run), 1.01); }).verdict,
            Verdict::Mismatch);
}

TEST(Chance, OtherNumbersAreNoPassAndNoFailure) {
  const Judgement judgement = judge_other_draws(dropout_of("2, 40"), [](Execution&) {});
  EXPECT_EQ(judgement.verdict, Verdict::Inconclusive);
  EXPECT_THAT(judgement.reason, HasSubstr("random numbers"));
}

TEST(Chance, OtherNumbersKeepTheLaws) {
  const auto repeat_call = [](Execution& run) { elements(run, 1) = elements(run, 0); };
  const auto repeat_row = [](Execution& run) {
    Elements& values = elements(run, 1);
    const std::int64_t half = values.size() / 2;
    for (std::int64_t index = 0; index < half; ++index) values.set(half + index, values.get(index));
  };
  const auto draw_mask_again = [](Execution& run) { elements(run, 2) = elements(run, 1); };

  const Program program = dropout_of("2, 40");
  EXPECT_EQ(judge_other_draws(program, repeat_call).discrepancy.value().check,
            Check::RepeatedDraws);
  EXPECT_EQ(judge_other_draws(program, repeat_row).discrepancy.value().axis, 0);
  EXPECT_EQ(judge_other_draws(program, draw_mask_again).discrepancy.value().check,
            Check::BackwardMask);

  // So few numbers do repeat by chance.
  const Program small = dropout_of("2, 3");
  EXPECT_EQ(judge_other_draws(small, repeat_call).verdict, Verdict::Inconclusive);
  EXPECT_EQ(judge_other_draws(small, repeat_row).verdict, Verdict::Inconclusive);
}

}  // namespace
}  // namespace conformance::testing
