#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "program/error.h"
#include "program/validate.h"
#include "tests/oracles/compilers.h"

namespace conformance {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// The helpers take x, a real matrix, and z, a complex one.
Program program_with(const std::string& body) {
  return testing::program_of(R"(
def fn(x, z):
    def cube(a):
        return a * a * a
    def total(a):
        return cube(a).sum()
    def slope(a):
        return grad(total, a)
    def turn(a):
        return a.conj() * 2j
    def plus(a, b):
        return a + b
    def step(a, b):
        return a + b, a * b
    def flipped(out, gradient):
        return gradient * -3
    def is_small(a):
        return a.sum() < 100
    )" + body + R"(
    return y
backward(fn(values(float32, [[1, 2], [3, 4]]).grad(), values(complex64, [1 + 2j, 3 - 1j]).grad()))
)");
}

TEST(Combinators, MeanWhatPlainOperatorsDoInValueAndInGradient) {
  for (const auto& [combined, plain] : std::vector<std::pair<std::string, std::string>>{
           {"y = cond(x.sum() < 0, slope, cube, x)", "y = x ** 3"},
           {"y = while_loop(is_small, cube, x * 0.75)", "y = (x * 0.75) ** 9"},
           {"y, _ = scan(step, x[0], x, dim=1)", "y = x[0] + x.sum([1])"},
           {"_, y = scan(step, x[0], x, reverse=True)",
            "y = stack([(x[0] + x[1]) * x[0], x[0] * x[1]])"},
           {"y = associative_scan(plus, x, dim=1)", "y = x.cumsum(1)"},
           {"y = map(total, x)", "y = (x ** 3).sum([1])"},
           {"y = vmap(plus, x, x[0], in_dims=[1, None], out_dims=1)", "y = x + x[0].unsqueeze(1)"},
           {"y = vmap(slope, x)", "y = 3 * x * x"},
           {"_, y = jvp(slope, x, x.t())", "y = 6 * x * x.t()"},
           {"_, y = jvp(turn, z, z * z)", "y = (z * z).conj() * 2j"},
           {"_, y = vjp(cube, z, z)", "y = 3 * (z * z).conj() * z"},
           {"y = jacfwd(cube, x[1])", "y = diag(3 * x[1] * x[1])"},
           {"y = gradients(total(x), None, x, create_graph=True)", "y = 3 * x * x"},
           {"y = autograd_function(cube, flipped, x)", "y = (x ** 3 + 3 * x).detach() - 3 * x"},
           {"y = custom_op(cube, flipped, x)", "y = (x ** 3 + 3 * x).detach() - 3 * x"}}) {
    const Judgement judgement =
        judge(program_with(combined), {.compiled = run_reference(program_with(plain))});
    EXPECT_EQ(judgement.verdict, Verdict::Pass) << combined << ": " << judgement.detail;
  }
}

TEST(Combinators, ADerivativeRequiresAGradientOnlyForWhatLiesOutsideIt) {
  const auto requires_grad = [](const std::string& body) {
    return run_reference(program_with(body))[0].observations[0].requires_grad;
  };
  EXPECT_EQ(requires_grad("y = slope(x)"), true);
  EXPECT_EQ(requires_grad("y = slope(x.detach())"), false);
  EXPECT_EQ(requires_grad("with no_grad():\n        y = slope(x)"), false);
}

TEST(Combinators, TheirStridesAreFreeAndTheirValuesAreNot) {
  const Program program = program_with("y = vmap(cube, x)");
  const auto transposed = [](Execution& run) { run[0].observations[0].strides = {1, 2}; };
  EXPECT_EQ(testing::judge_edited(program, transposed).verdict, Verdict::Pass);
  const Program plain = testing::program_of("def fn(x):\n  return -x\nfn(random(float32, 2, 2))");
  EXPECT_EQ(testing::judge_edited(plain, transposed).verdict, Verdict::Mismatch);
  const auto wrong = [&](Execution& run) {
    transposed(run);
    testing::scale(testing::elements(run), 1.001);
  };
  EXPECT_EQ(testing::judge_edited(program, wrong).verdict, Verdict::Mismatch);
}

TEST(Combinators, AMisuseIsRefusedWithItsCause) {
  for (const auto& [body, cause] : std::vector<std::pair<std::string, std::string>>{
           {"y = vmap(plus, x)", "must have 1 parameters"},
           {"y = vmap(cube, x, in_dims=[0, 0])", "no keyword 'in_dims'"},
           {"y = vmap(x, x)", "needs a helper"},
           {"y = map(cube, 2)", "only variables"},
           {"y = custom_op(total, None, x)", "neither call nor set 'cube'"},
           {"y = autograd_function(cube, step, x)", "for each argument"}}) {
    EXPECT_THAT([&] { validate(program_with(body)); }, ThrowsMessage<UserError>(HasSubstr(cause)));
  }
  for (const auto& [body, cause] : std::vector<std::pair<std::string, std::string>>{
           {"y = grad(cube, x)", "without axes"},
           {"y = vmap(plus, x, x[:1])", "axes of one length"},
           {"y = custom_op(cube, None, x)", "without a backward"}}) {
    const Judgement judgement = judge(program_with(body), {});
    EXPECT_EQ(judgement.verdict, Verdict::Invalid);
    EXPECT_THAT(judgement.detail, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace conformance
