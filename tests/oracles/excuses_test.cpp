// Each excuse holds for what earns it, and a real fault beside it is caught.

#include <numbers>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/oracles/compilers.h"

namespace conformance::testing {
namespace {

using namespace std::complex_literals;
using ::testing::HasSubstr;

const Failure internal_error{"AssertionError", "internal compiler error"};

TEST(Excuses, ACallMayRaiseOnlyTheErrorThatItsBackwardWould) {
  const Program doomed = program_of(R"(
def fn(x):
    y = x.exp()
    y += 1
    return y
out = fn(random(float32, 2).grad())
raises(backward(out))
)");
  const Failure error = *run_reference(doomed).back().raised;
  EXPECT_EQ(judge(doomed, {{{.raised = error}}}).verdict, Verdict::Pass);
  EXPECT_EQ(judge(doomed, {{{.raised = internal_error}}}).verdict, Verdict::Crash);
  EXPECT_EQ(judge(doomed, {}).verdict, Verdict::Crash);

  // No compiler can foresee the caller's write.
  const Program spoilt = program_of(R"(
w = random(float32, 2)
def fn(x, w):
    return x * w
out = fn(random(float32, 2).grad(), w)
w.copy_(random(float32, 2))
raises(backward(out))
)");
  EXPECT_EQ(judge(spoilt, {{{.raised = run_reference(spoilt).back().raised}}}).verdict,
            Verdict::Crash);
}

TEST(Excuses, OnlyANormalisationOfSingleValuesHasNoBound) {
  for (const auto& [length, verdict] :
       {std::pair{1, Verdict::Inconclusive}, {2, Verdict::Mismatch}}) {
    const Program program = program_of(R"(
def fn(x):
    return instance_norm(x, None, None, None, None, True, 0.1, 1e-5, False)
fn(random(float32, 1, 3, )" + std::to_string(length) +
                                       "))");
    const auto nudge = [](Execution& run) {
      elements(run).set(0, elements(run).get(0).to_double() + 1e-3);
    };
    EXPECT_EQ(judge_edited(program, nudge).verdict, verdict) << length;
  }
}

TEST(Excuses, OnlyFactorsThatOverflowTogetherHaveNoBound) {
  for (const auto& [factor, verdict] :
       {std::pair{"1e21", Verdict::Inconclusive}, {"1e10", Verdict::Mismatch}}) {
    const Program program = program_of(R"(
def fn(x, y):
    return addcmul(x, y, y, value=0.0)
fn(random(float32, 1), values(float32, [)" +
                                       std::string(factor) + "]))");
    EXPECT_EQ(judge_edited(program, [](Execution& run) { elements(run).set(0, NAN); }).verdict,
              verdict);
  }
}

TEST(Excuses, OnlyAZeroAlphaMayLeaveOutAnInfiniteProduct) {
  for (const auto& [alpha, verdict] :
       {std::pair{"0.0", Verdict::Inconclusive}, {"2.0", Verdict::Mismatch}}) {
    const Program program = program_of(R"(
def fn(x, y):
    return baddbmm(x, x, y, alpha=)" + std::string(alpha) +
                                       R"()
fn(values(float32, [[[1.0]]]), values(float32, [[[inf]]])))");
    EXPECT_EQ(judge_edited(program, [](Execution& run) { elements(run).set(0, 1.0); }).verdict,
              verdict);
  }
}

TEST(Excuses, OnlyAVarianceThatOverflowsExcusesANanBesideAnother) {
  for (const auto& [value, verdict] :
       {std::pair{"1e170", Verdict::Inconclusive}, {"inf", Verdict::Mismatch}}) {
    const Program program = program_of(R"(
def fn(x, bias):
    return layer_norm(x, [2], None, bias)
fn(values(float64, [1.0, )" + std::string(value) +
                                       "]), values(float64, [0.5, nan]))");
    EXPECT_EQ(judge_edited(program, [](Execution& run) { elements(run).set(0, 0.5); }).verdict,
              verdict);
  }
}

TEST(Excuses, OnlyAValueWithinRoundingOfZeroMayCountAsZero) {
  for (const auto& [offset, verdict] :
       {std::pair{"0.0", Verdict::Inconclusive}, {"0.001", Verdict::Mismatch}}) {
    const Program program = program_of(R"(
def fn(x):
    return (x.sqrt().square() - x + )" +
                                       std::string(offset) + R"().any()
fn(values(float32, [2.0])))");
    EXPECT_EQ(judge_edited(program, [](Execution& run) { elements(run).set(0, false); }).verdict,
              verdict);
  }
}

TEST(Excuses, OnlyARowThatHardlyVariesMagnifiesTheErrorOfItsMean) {
  for (const auto& [last, verdict] :
       {std::pair{"0.7", Verdict::Pass}, {"1.5", Verdict::Mismatch}}) {
    const Program program = program_of(R"(
def fn(bias, x):
    return layer_norm(x, [3], None, bias).sum()
fn(values(float32, [0.25, 0.25, 0.25]), values(float32, [0.7, 0.7, )" +
                                       std::string(last) + "]))");
    EXPECT_EQ(judge_edited(program, [](Execution& run) { elements(run).set(0, 0.75005); }).verdict,
              verdict);
  }
}

TEST(Excuses, OnlyAnInterpolationOfInfinitiesHasNoBound) {
  for (const auto& [corner, verdict] :
       {std::pair{"inf", Verdict::Inconclusive}, {"4.0", Verdict::Mismatch}}) {
    const Program program = program_of(R"(
def fn(x):
    return aten.upsample_bilinear2d(x, [3, 3], True)
fn(values(float32, [[[[1.0, 2.0], [3.0, )" +
                                       std::string(corner) + "]]]]))");
    EXPECT_EQ(judge_edited(program, [](Execution& run) { elements(run).set(2, 2.5); }).verdict,
              verdict);
  }
}

TEST(Excuses, OnlyADistanceByTheMaximumHasAGradientWithoutABound) {
  for (const auto& [order, verdict] :
       {std::pair{"inf", Verdict::Inconclusive}, {"2.0", Verdict::Mismatch}}) {
    const Program program =
        program_of("def fn(x, y):\n    return cdist(x, y, " + std::string(order) + R"()
backward(fn(random(float32, 3, 2).grad(), random(float32, 4, 2)))
)");
    EXPECT_EQ(judge_edited(program, [](Execution& run) { scale(elements(run, 1), 1.5); }).verdict,
              verdict);
  }
}

void expect_only_eagers_gradient_to_pass(const Program& program) {
  Outcome outcome{.compiled = run_reference(program), .shares_gradient_formulas = true};
  EXPECT_EQ(judge(program, outcome).verdict, Verdict::Pass);
  scale(elements(outcome.compiled, 1), 2);
  EXPECT_EQ(judge(program, outcome).verdict, Verdict::Mismatch);
}

TEST(Excuses, AGradientThatIsMeantToDifferFromTheSlopeIsStillHeldToEagers) {
  const Program program = program_of(R"(
def fn(table, words):
    return embedding(table, words, padding_idx=0, scale_grad_by_freq=True)
backward(fn(random(float64, 3, 2).grad(), values(int64, [0, 1, 1])))
)");
  expect_only_eagers_gradient_to_pass(program);
}

TEST(Excuses, AHermitianPseudoInverseHasNoSlopeButMustHaveEagersGradient) {
  const Program program = program_of(R"(
def fn(x):
    return linalg.pinv(x, hermitian=True)
backward(fn(values(float64, [[2, 1], [1, 3]]).grad()))
)");
  expect_only_eagers_gradient_to_pass(program);
}

TEST(Excuses, AnUncheckedIndexIsUndefinedOnlyOutOfRange) {
  for (const auto& [index, verdict] :
       {std::pair("2", Verdict::Inconclusive), {"1", Verdict::Mismatch}}) {
    const Program program = program_of(std::string(R"(
def fn(x, mask, i):
    return _unsafe_masked_index(x, mask, [None, i], 0)
fn(values(float32, [[1, 2], [3, 4], [5, 6]]), values(bool, [True]), values(int64, [)") +
                                       index + "]))");
    EXPECT_EQ(judge_edited(program, [](Execution& run) { elements(run).set(0, 7.0); }).verdict,
              verdict);
  }
}

TEST(Excuses, AFractionalPoolingIsUndefinedOnlyForASampleOutOfRange) {
  for (const auto& [sample, verdict] :
       {std::pair("-0.5", Verdict::Inconclusive), {"0.5", Verdict::Mismatch}}) {
    const Program program = program_of(std::string(R"(
def fn(x, samples):
    y, places = aten.fractional_max_pool2d(x, [1, 1], [2, 2], samples)
    return y
fn(random(float32, 1, 1, 4, 4), values(float32, [[[0.5, )") +
                                       sample + "]]]))");
    EXPECT_EQ(judge_edited(program, [](Execution& run) { elements(run).set(0, 70.0); }).verdict,
              verdict);
  }
}

TEST(Excuses, AFractionalPoolingMayPickEitherOfTwoEqualValuesAndNoOther) {
  const Program program = program_of(R"(
def fn(x, samples):
    y, places = aten.fractional_max_pool2d(x, [1, 2], [2, 1], samples)
    return places
fn(values(float32, [[[[5, 5], [1, 2]]]]), values(float32, [[[0.5, 0.5]]])))");
  const auto flipping = [&](std::int64_t index) {
    const auto flip = [&](Execution& run) {
      elements(run).set(index, elements(run).get(index).to_int() ^ 1);
    };
    return judge_edited(program, flip).verdict;
  };
  EXPECT_FALSE(is_failure(flipping(0)));
  EXPECT_EQ(flipping(1), Verdict::Mismatch);
}

TEST(Excuses, TheSlopeOfHardtanhIsOpenOnlyAtANaN) {
  const Program program = program_of(R"(
def fn(x):
    return hardtanh(x)
backward(fn(values(float32, [nan, 0.5]).grad()))
)");
  for (const auto& [position, verdict] :
       {std::pair(0, Verdict::Inconclusive), {1, Verdict::Mismatch}}) {
    const auto drop = [&](Execution& run) {
      run.back().observations.front().values.data.set(position, 0.0);
    };
    EXPECT_EQ(judge_edited(program, drop).verdict, verdict);
  }
}

TEST(Excuses, ANormMayAvoidTheOverflowOfASquareButNotBeWrongInAnotherRow) {
  const Program program = program_of(R"(
def fn(x, bias):
    return layer_norm(x.view([2, 1]), [1], None, bias)
fn(values(float64, [-4.2e169, 3]), values(float64, [1]))
)");
  const auto verdict_on = [&](int row, double value) {
    return judge_edited(program, [&](Execution& run) { elements(run).set(row, value); }).verdict;
  };
  EXPECT_EQ(verdict_on(0, 1), Verdict::Inconclusive);
  EXPECT_EQ(verdict_on(1, 2), Verdict::Mismatch);
}

TEST(Excuses, APolygammaOfAnotherOrderHasNoneOfTrigammasSlack) {
  const Program program = program_of(R"(
def fn(x):
    return aten.polygamma(2, x)
fn(values(float64, [1]))
)");
  const auto spoil = [](Execution& run) { scale(elements(run), 1 + 5e-10); };
  EXPECT_EQ(judge_edited(program, spoil).verdict, Verdict::Mismatch);
}

TEST(Excuses, RoundingMayLandOnAPoleOfGammaButNotFromAfar) {
  const Program program = program_of(R"(
def fn(x):
    return (x / 3).lgamma()
fn(values(float32, [-16400002, -7.5]))
)");
  const auto verdict_on_pole_at = [&](int index) {
    const double pole = std::numeric_limits<double>::infinity();
    return judge_edited(program, [&](Execution& run) { elements(run).set(index, pole); }).verdict;
  };
  EXPECT_EQ(verdict_on_pole_at(0), Verdict::Inconclusive);
  EXPECT_EQ(verdict_on_pole_at(1), Verdict::Mismatch);
}

TEST(Excuses, ATrigammaMayBeMoreExactThanEagersButNotWrong) {
  const Program program = program_of(R"(
def fn(x):
    return aten.polygamma(1, x)
fn(values(float64, [1]))
)");
  const auto verdict_on = [&](double value) {
    return judge_edited(program, [&](Execution& run) { elements(run).set(0, value); }).verdict;
  };
  constexpr double exact = std::numbers::pi * std::numbers::pi / 6;
  EXPECT_EQ(verdict_on(exact), Verdict::Pass);
  EXPECT_EQ(verdict_on(exact + 1e-6), Verdict::Mismatch);
}

TEST(Excuses, RunningStatisticsAreRoundedThoughTheSchemaHidesTheirWrite) {
  for (const std::string call :
       {"y = aten.batch_norm(x, None, None, mean, var, True, 0.1, 1e-5, False)",
        "y, z = aten.batch_norm_update_stats(x, mean, var, 0.1)"}) {
    const Program program = program_of("def fn(x, mean, var):\n    " + call + R"(
    return y
fn(values(float32, [[1.1], [-1.3], [0.2]]), values(float32, [0]), values(float32, [1]))
)");
    for (const auto& [error, verdict] :
         {std::pair(5e-9, Verdict::Pass), {1e-5, Verdict::Mismatch}}) {
      const auto shift_mean = [&](Execution& run) {
        elements(run, 0, 2).set(0, elements(run, 0, 2).get(0).to_double() + error);
      };
      EXPECT_EQ(judge_edited(program, shift_mean).verdict, verdict) << call;
    }
  }
}

const char* const two_calls = R"(
def fn(x):
    return x.sin(), x.cos()
fn(random(float32, 2))
fn(random(float32, 3))
)";

TEST(Excuses, ALateRefusalLeavesEarlierStepsToBeJudged) {
  const Program program = program_of(two_calls);
  Outcome outcome{.compiled = run_reference(program), .unsupported = "too long"};
  outcome.compiled[1] = {.raised = internal_error};
  EXPECT_EQ(judge(program, outcome).verdict, Verdict::Unsupported);
  scale(elements(outcome.compiled), 2);
  EXPECT_EQ(judge(program, outcome).verdict, Verdict::Mismatch);
}

TEST(Excuses, ADisagreeingEagerExcusesOnlyWhereItDisagrees) {
  const Program program = program_of(two_calls);
  Execution own = run_reference(program);
  scale(elements(own), 2);
  Outcome outcome{own, own};
  const Judgement doubt = judge(program, outcome);
  EXPECT_EQ(doubt.verdict, Verdict::Inconclusive);
  EXPECT_TRUE(doubt.eager_differs);

  scale(elements(outcome.compiled, 0, 1), 2);
  EXPECT_THAT(judge(program, outcome).detail, HasSubstr("output 1 is wrong"));
  outcome.compiled = {own[0], {.raised = internal_error}};
  EXPECT_EQ(judge(program, outcome).verdict, Verdict::Crash);
  outcome.eager = outcome.compiled;
  EXPECT_EQ(judge(program, outcome).verdict, Verdict::Inconclusive);
  outcome.compiled.clear();
  EXPECT_EQ(judge(program, outcome).verdict, Verdict::Inconclusive);
}

TEST(Excuses, AnExcusedErrorOfTheTargetsEagerIsNoCrashOfItsCompiler) {
  // What a NaN becomes as an integer is undefined, and it may be a zero to divide by.
  const Program program =
      program_of("def fn(x):\n  return 7 // (x.to(int32) + 1)\nfn(values(float32, [nan]))");
  Outcome outcome;
  outcome.eager = {{.raised = internal_error}};
  EXPECT_EQ(judge(program, outcome).verdict, Verdict::Inconclusive);
  outcome.eager = run_reference(program);
  EXPECT_EQ(judge(program, outcome).verdict, Verdict::Crash);
}

TEST(Excuses, AWrongFormulaExcusesOnlyTheGradientsThatItReaches) {
  // In libtorch 2.14.1 the backward of index_add does not conjugate alpha. With the branch, the
  // call cannot be measured whole.
  for (const std::string branch : {"", "    if x.shape[0] > 5:\n        y = y * 2\n"}) {
    const Program program = program_of(R"(
def fn(x, w, index):
    y = index_add(w, 0, index, x[:1], alpha=2j) + x * 3
)" + branch + R"(    return y
backward(fn(random(complex64, 2).grad(), random(complex64, 2).grad(), values(int64, [0])))
)");
    const auto verdict = [&](std::size_t leaf, std::int64_t position, std::complex<double> factor) {
      return judge_edited(program,
                          [&](Execution& run) {
                            Elements& gradient = elements(run, 1, leaf);
                            gradient.set(position, gradient.get(position).to_complex() * factor);
                          })
          .verdict;
    };
    EXPECT_EQ(verdict(0, 0, (3.0 - 2i) / (3.0 + 2i)), Verdict::Inconclusive) << branch;
    EXPECT_EQ(verdict(0, 1, 2), Verdict::Mismatch) << branch;
    if (!branch.empty()) continue;
    EXPECT_EQ(verdict(0, 0, 2), Verdict::Mismatch);
    EXPECT_EQ(verdict(1, 0, 2), Verdict::Mismatch);
  }
}

TEST(Excuses, ADoubtfulBranchLeavesEarlierCallsToBeJudged) {
  const Program program = program_of(R"(
def fn(x):
    y = x * 2
    if x.sum() > 0.6:
        y = x + 5
    return y
fn(values(float32, [1, 2, 3]))
fn(values(float32, [0.1, 0.2, 0.3]))
)");
  const auto later = [](Execution& run) { scale(elements(run, 1), 2); };
  EXPECT_EQ(judge_edited(program, later).verdict, Verdict::Inconclusive);
  const auto both = [&](Execution& run) {
    later(run);
    run[0].observations[0].strides = {2};
  };
  EXPECT_EQ(judge_edited(program, both).verdict, Verdict::Mismatch);
}

TEST(Excuses, OnlyAFlagThatReachesNoLeafMayBeLost) {
  const Program program = program_of(R"(
def fn(x):
    with no_grad():
        row = x[0]
    return row, row * 2, x[1]
fn(random(float32, 2, 2).grad())
)");
  for (const std::size_t output : {0, 1, 2}) {
    const auto detach = [&](Execution& run) { run[0].observations[output].requires_grad = false; };
    EXPECT_EQ(judge_edited(program, detach).verdict,
              output == 2 ? Verdict::Mismatch : Verdict::Pass);
  }
}

TEST(SharedOutputs, MustOverlapJustWhereEagersDo) {
  const Program program = program_of(R"(
def fn(x):
    y = x.sin()
    return y, y[1:], x.cos()
fn(random(float32, 4))
fn(random(float32, 4))
)");
  const auto moved = [&](std::size_t step, std::size_t output, Place place) {
    return judge_edited(program,
                        [&](Execution& run) { run[step].observations[output].place = place; });
  };
  EXPECT_THAT(moved(0, 1, {7, 0}).detail, HasSubstr("output 1 shares no memory with output 0"));
  EXPECT_THAT(moved(0, 2, {0, 12}).detail, HasSubstr("output 2 shares memory with output 0"));
  EXPECT_EQ(moved(1, 2, {1, 0}).discrepancy->other, (OutputOfStep{0, "2"}));
  // A compiler may cut its outputs from one pool.
  EXPECT_EQ(moved(0, 2, {0, 16}).verdict, Verdict::Pass);
}

}  // namespace
}  // namespace conformance::testing
