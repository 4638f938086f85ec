#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/oracles/compilers.h"

namespace conformance::testing {
namespace {

using ::testing::HasSubstr;

Program returning(const std::string& result, const std::string& x) {
  return program_of(fmt::format("def fn(x):\n  return {}\nfn({})", result, x));
}

Judgement judge_scaled(const std::string& result, const std::string& x, double factor) {
  return judge_edited(returning(result, x), [&](Execution& run) { scale(elements(run), factor); });
}

Judgement judge_claim(const std::string& result, const std::string& x, double first,
                      std::size_t output = 0) {
  return judge_edited(returning(result, x),
                      [&](Execution& run) { elements(run, 0, output).set(0, first); });
}

TEST(Bounds, CatchSmallErrorsInLongReductions) {
  const struct {
    std::string result;
    std::string x;
    double factor;
  } rows[] = {
      {"x.sum()", "random(float32, 8193, low=1, high=1)", 8192.0 / 8193},
      {"x.sum()", "random(bfloat16, 33, low=1, high=1)", 32.0 / 33},
      {"x.sum()", "random(float32, 50000, low=0, high=1)", 1.0005},
      {"x.sum()", "random(float32, 8192)", 1.005},
      {"x.sum([1])", "random(float32, 4000, 2, low=0, high=1)", 1.00001},
      {"x.mean()", "random(float16, 8192, low=0, high=1)", 1.005},
      {"x.sum()", "random(float16, 20000, low=1, high=1)", 1.005},
      {"x @ x.t()", "random(float32, 2, 8192)", 1.0005},
      {"x.var()", "random(float32, 8192)", 1.0005},
      {"x.prod()", "random(float32, 8192, low=0.99, high=1.01)", 1.0005},
      {"linalg.vector_norm(x)", "random(float32, 8192)", 1.0005},
      {"x.softmax(1)", "random(float32, 4000, 2)", 1.00005},
  };
  for (const auto& [result, x, factor] : rows) {
    EXPECT_EQ(judge_scaled(result, x, factor).verdict, Verdict::Mismatch) << result << ", " << x;
  }
}

TEST(Bounds, AllowTheBiasOfAddingEqualTermsOneByOne) {
  const std::vector<float> terms(50000, 0.1F);
  const float sum = std::accumulate(terms.begin(), terms.end(), 0.0F);
  ASSERT_GT(std::abs(sum / 5000 - 1), 1e-4);
  const std::string x = "random(float32, 50000, low=0.1, high=0.1)";
  EXPECT_EQ(judge_claim("x.sum()", x, sum).verdict, Verdict::Pass);
  EXPECT_EQ(judge_claim("x.sum()", x, 5050).verdict, Verdict::Mismatch);
}

TEST(Bounds, AllowTheDriftOfARunningMean) {
  float mean = 0;
  float squares = 0;
  for (int count = 1; count <= 20000; ++count) {
    const float value = 1000 + static_cast<float>(count - 1) * 0.001F;
    const float deviation = value - mean;
    mean += deviation / static_cast<float>(count);
    squares += deviation * (value - mean);
  }
  Program program = returning("x.var()", "random(float32, 20000)");
  for (int index = 0; index < 20000; ++index) {
    program.storages[0].data.set(index, 1000 + static_cast<float>(index) * 0.001F);
  }
  const auto claim = [&](Execution& run) { elements(run).set(0, squares / 19999); };
  EXPECT_EQ(judge_edited(program, claim).verdict, Verdict::Pass);
}

TEST(Bounds, AllowASlopeThatIsMoreExactThanEagers) {
  const Program program =
      program_of("def fn(x):\n  return hardsigmoid(x)\nbackward(fn(values(float64, [1]).grad()))");
  const auto verdict = [&](double factor) {
    return judge_edited(program, [&](Execution& run) { scale(elements(run, 1), factor); }).verdict;
  };
  EXPECT_EQ(verdict((1.0 / 6) / (1.0F / 6)), Verdict::Pass);
  EXPECT_EQ(verdict(1.0001), Verdict::Mismatch);
}

TEST(Bounds, AllowTheGradientOfFusedAttentionWhereOneWeightIsNearOne) {
  // The first weight's gradient is a sum of terms that cancel.
  const Program program = program_of(
      "def fn(x, v):\n  return matmul(x.softmax(-1), v).sum()\n"
      "backward(fn(values(float32, [20, 0]).grad(), values(float32, [[30.1, -30], [0, 0]])))");
  const auto verdict = [&](double first) {
    return judge_edited(program, [&](Execution& run) { elements(run, 1).set(0, first); }).verdict;
  };
  EXPECT_EQ(verdict(4e-6), Verdict::Pass);
  EXPECT_EQ(verdict(1e-3), Verdict::Mismatch);
}

TEST(Bounds, ScaleCompositeKernelsToTheirData) {
  const std::pair<std::string, std::string> rows[] = {
      {"gelu(x)", "values(bfloat16, [0.02, 0.03, 0.04])"},
      {"erf(x)", "values(bfloat16, [0.002])"},
      {"softplus(x)", "values(float32, [-20])"},
      {"aten.erfc(x)", "values(float32, [4])"},
      {"erf(x)", "values(float32, [1e-8])"},
      {"elu(x)", "values(float32, [-1e-9])"},
      {"fft.fft(x)", "random(complex64, 8, low=-1e-7, high=1e-7)"},
      {"fft.fft(x)[1]", "values(complex64, [[1, 2], [1e-9, 3e-9]])"},
      {"mse_loss(x, x * 1.01)", "values(float32, [0.01, 0.02])"},
      {"linalg.inv(x)", "values(float32, [[1e8, 0], [1e7, 2e8]])"},
      {"layer_norm(x, [3])", "values(float32, [1e-12, 2e-12, 4e-12])"},
  };
  for (const auto& [result, x] : rows) {
    EXPECT_EQ(judge_scaled(result, x, 0).verdict, Verdict::Mismatch) << result;
  }
  // Here 1 + erf(x / √2) cancels.
  EXPECT_EQ(judge_claim("gelu(x)", "values(float32, [-5.5])", 0).verdict, Verdict::Pass);
  EXPECT_EQ(judge_claim("gelu(x)", "values(float32, [-5.5])", 1e-4).verdict, Verdict::Mismatch);
}

TEST(Taint, SpreadsOnlyWhereItCanMatter) {
  const std::pair<std::string, std::string> rows[] = {
      {"x.sum()", "values(float32, [1, 1e-40, 2])"},
      {"x.softmax(0)", "values(float32, [1, 1e-40, 2])"},
      {"(x + 1).softmax(0)", "values(float32, [1, -3.4028234e38, 2])"},
      {"x.log_softmax(0)[:1]", "values(float32, [1, -1e9, 2])"},
      {"x.exp()", "values(float32, [1e-40])"},
  };
  for (const auto& [result, x] : rows) {
    EXPECT_EQ(judge_scaled(result, x, 1.001).verdict, Verdict::Mismatch) << result;
  }
  EXPECT_EQ(judge_claim("x.log()", "values(float32, [1e-40])", -INFINITY).verdict,
            Verdict::Inconclusive);
}

TEST(Coverage, NamesAnUnjudgedDifferenceHoweverMuchElseAgrees) {
  const Program program = program_of(R"(
def fn(x, w):
    big = x * 1e20
    return w.sin(), big + 1e-30
fn(values(float32, [1e-40, 1]), random(float32, 100))
)");
  const Judgement judgement =
      judge_edited(program, [](Execution& run) { elements(run, 0, 1).set(0, 0.0); });
  EXPECT_EQ(judgement.verdict, Verdict::Inconclusive);
  EXPECT_THAT(judgement.reason, HasSubstr("underflow"));
  EXPECT_THAT(judgement.detail, HasSubstr("output 1"));
  EXPECT_THAT(judgement.detail, HasSubstr("`big = mul(x)`"));
  EXPECT_THAT(judgement.judged, ::testing::ElementsAre(JudgedShare{0, Role::Output, "0", 1},
                                                       JudgedShare{0, Role::Output, "1", 0.5}));
  const auto also_wrong = [](Execution& run) {
    elements(run, 0, 1).set(0, 0.0);
    elements(run, 0, 1).set(1, 0.0);
  };
  EXPECT_EQ(judge_edited(program, also_wrong).verdict, Verdict::Mismatch);
}

TEST(Coverage, TakesAnyTwoComplexNansToAgree) {
  const Program program = returning("x * 2j", "values(complex64, [complex(1, nan)])");
  const auto claim = [&](std::complex<double> value) {
    return judge_edited(program, [&](Execution& run) { elements(run).set(0, value); }).verdict;
  };
  EXPECT_EQ(claim({NAN, 2}), Verdict::Pass);
  EXPECT_EQ(claim({0, 2}), Verdict::Inconclusive);
}

TEST(Limits, AreRightWhereEagerHasNan) {
  const Program program = program_of(
      "def fn(x):\n  a, b = std_mean(x)\n  return a, b\nfn(values(float32, [inf, inf]))");
  const auto claim = [&](std::size_t output, double value) {
    return judge_edited(program, [&](Execution& run) { elements(run, 0, output).set(0, value); })
        .verdict;
  };
  EXPECT_EQ(claim(1, INFINITY), Verdict::Pass);
  EXPECT_EQ(claim(1, NAN), Verdict::Pass);
  EXPECT_EQ(claim(1, -INFINITY), Verdict::Mismatch);
  EXPECT_EQ(claim(1, 5), Verdict::Mismatch);
  EXPECT_EQ(claim(0, 0), Verdict::Mismatch);
}

TEST(Phases, DoNotHideTheGradientsOfSingularValuesAndEigenvalues) {
  for (const std::string op : {"svdvals", "eigvalsh"}) {
    const Program program = program_of(fmt::format(
        "def fn(x):\n  return linalg.{}(x)\nbackward(fn(random(complex64, 3, 3).grad()))", op));
    const auto verdict = [&](double factor) {
      return judge_edited(program, [&](Execution& run) { scale(elements(run, 1), factor); })
          .verdict;
    };
    EXPECT_EQ(verdict(1 + 1e-6), Verdict::Pass) << op;
    EXPECT_EQ(verdict(1.01), Verdict::Mismatch) << op;
  }
}

}  // namespace
}  // namespace conformance::testing
