#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "corpus/notation/notation.h"
#include "oracles/expectation.h"
#include "oracles/judge.h"
#include "oracles/reference.h"

namespace conformance {
namespace {

using ::testing::HasSubstr;

/// `body` is that of a function of x, whose elements sum to 0.6 within rounding.
Program program_of(const std::string& body, const std::string& step = "fn(x)") {
  return read_notation("x = values(float32, [0.1, 0.2, 0.3])\ndef fn(x):\n" + body + "\n" + step,
                       0);
}

/// Judges a compiler that gives the results of another function.
Judgement judge_against(const std::string& body, const std::string& compiled) {
  return judge(program_of(body), {.compiled = run_reference(program_of(compiled))});
}

std::string branch(const std::string& condition) {
  return "  y = x * 2\n  if " + condition + ":\n    y = x.to(float64) + 5\n  return y";
}

TEST(ControlFlow, ABranchWithinRoundingOfItsThresholdIsInconclusive) {
  for (const std::string condition : {"x.sum() > 0.6", "x.sum() - 0.6", "x.sum().item() > 0.6",
                                      "x.sum().item() * 5 >= 3", "int(x.sum().item() / 0.6)"}) {
    for (const std::string taken : {"True", "False"}) {
      const Judgement judgement = judge_against(branch(condition), branch(taken));
      EXPECT_EQ(judgement.verdict, Verdict::Inconclusive) << condition;
      EXPECT_THAT(judgement.detail, HasSubstr("within rounding of its threshold"));
    }
  }
}

TEST(ControlFlow, NoResultIsExpectedOfABranchThatRoundingDecides) {
  EXPECT_FALSE(expectation_of(program_of(branch("x.sum() > 0.6"))));
  EXPECT_TRUE(expectation_of(program_of(branch("x.sum() > 0.599"))));
}

TEST(ControlFlow, AnyOtherBranchMustGoEagersWay) {
  for (const std::string condition :
       {"x.sum() > 0.599", "x.sum().item() * 5 >= 2.999", "x[0] > 0"}) {
    EXPECT_EQ(judge_against(branch(condition), branch("True")).verdict, Verdict::Pass);
    EXPECT_EQ(judge_against(branch(condition), branch("False")).verdict, Verdict::Mismatch);
  }
}

TEST(ControlFlow, RoundingIsFollowedThroughPythonsArithmetic) {
  const auto scaled = [](const std::string& sum) {
    return "  k = (" + sum + " - 0.5999) * 1000.1\n  return x * k";
  };
  const std::string body = scaled("x.sum().item()");
  EXPECT_EQ(judge_against(body, scaled("0.6")).verdict, Verdict::Pass);
  EXPECT_EQ(judge_against(body, scaled("0.60001")).verdict, Verdict::Mismatch);
}

TEST(ControlFlow, WhatTheFormatGivesNoMeaningIsInvalidEvenIfMarkedToRaise) {
  for (const auto& [body, cause] : std::vector<std::pair<std::string, std::string>>{
           {"  while True:\n    pass\n  return -x", "steps"},
           {"  k = 2 ** 70\n  return x * k", "64 bits"},
           {"  try:\n    x = x.view([2])\n  except Exception:\n    pass\n  return x",
            "inside a `try`"},
           {"  xs = [x]\n  xs.append(xs)\n  return -x", "collection"},
           {"  xs = [x]\n  return xs", "neither a tensor nor a number"}}) {
    const Judgement judgement = judge(program_of(body, "raises(fn(x))"), {});
    EXPECT_EQ(judgement.verdict, Verdict::Invalid) << body;
    EXPECT_THAT(judgement.detail, HasSubstr(cause));
  }
}

TEST(ControlFlow, AnInferenceTensorKeepsItsBoundOutsideTheMode) {
  const auto widened = [](const std::string& value) {
    return "  with inference_mode():\n    y = " + value + "\n  return y.to(float64)";
  };
  EXPECT_EQ(judge_against(widened("x * 3"), widened("x * 3.0000003")).verdict, Verdict::Pass);
  EXPECT_EQ(judge_against(widened("x * 3"), widened("x * 3.001")).verdict, Verdict::Mismatch);
}

TEST(ControlFlow, ALostAssertionIsAMismatch) {
  const Judgement judgement =
      judge(program_of("  assert x.sum() > 1\n  return -x", "raises(fn(x))"),
            {.compiled = run_reference(program_of("  return -x"))});
  ASSERT_EQ(judgement.verdict, Verdict::Mismatch);
  EXPECT_EQ(judgement.discrepancy->check, Check::LostError);
}

}  // namespace
}  // namespace conformance
