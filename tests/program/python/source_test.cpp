#include "program/python/source.h"

#include <limits>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "corpus/notation/notation.h"
#include "program/python/literals.h"
#include "program/python/statements.h"

namespace conformance {
namespace {

TEST(PythonLiterals, AreExactAndNoLongerThanNeeded) {
  constexpr double inf = std::numeric_limits<double>::infinity();
  using Complex = std::complex<double>;
  const std::pair<Scalar, std::string_view> numbers[] = {
      {true, "True"},
      {2.0, "2.0"},
      {-0.0, "-0.0"},
      {1e-7, "1e-07"},
      {-inf, R"(float("-inf"))"},
      {Complex(0.5, -2), "0.5 - 2j"},
      {Complex(0, 2), "2j"},
      {Complex(-0.0, -2), "-2j"},
      {Complex(0, -2), "0 - 2j"},
      {Complex(-0.0, 2), "complex(-0.0, 2.0)"},
      {Complex(1, -0.0), "complex(1.0, -0.0)"},
      {Complex(1, inf), R"(complex(1.0, float("inf")))"},
  };
  for (const auto& [value, text] : numbers) EXPECT_EQ(python_number(value), text);
  EXPECT_EQ(python_number(double{0.1F}, DType::Float32), "0.1");
  EXPECT_EQ(python_number(double{0.1F}), "0.10000000149011612");
  EXPECT_EQ(python_string("a\"\\\n"), R"("a\"\\\n")");
}

/// `a` and `b` are tensors, `s` is a number, and `g` is a global tensor.
TEST(PythonStatements, UseTheSpellingOrTheNearestThatExists) {
  using enum Spelling;
  const struct {
    std::string statement;
    Spelling spelling;
    std::string_view expected;
  } forms[] = {
      {"mul(a, 0.5 - 2j)", Operator, "a * (0.5 - 2j)"},
      {"pow(-2, a)", Operator, "(-2) ** a"},
      {"add(a, b, alpha=2)", Operator, "torch.add(a, b, alpha=2)"},
      {"add(a, b, out=b)", Method, "torch.add(a, b, out=b)"},
      {"add(a, b)", Aten, "torch.ops.aten.add(a, b)"},
      {"roll(a, 1)", Aten, "torch.roll(a, 1)"},
      {"scalar_tensor(a)", Aten, "torch.scalar_tensor(a)"},
      {"threshold(a, b, 1)", Aten, "torch.nn.functional.threshold(a, b, 1)"},
      {"mul(s, a)", Method, "torch.mul(s, a)"},
      {"mul(s, 2)", Operator, "torch.mul(s, 2)"},
      {"add_(a, b)", Operator, "a += b"},
      {"add_(a, b)", Function, "a.add_(b)"},
      {"add_(g, b)", Operator, "g.add_(b)"},
      {"le_(a, b)", Operator, "a.le_(b)"},
      {"real(a)", Method, "a.real"},
      {"fft.fft(a, norm=\"ortho\")", Method, "torch.fft.fft(a, norm=\"ortho\")"},
      {"fft.fft(a)", Aten, "torch.ops.aten.fft_fft(a)"},
      {"slice(a, 1, 1, 3)", Function, "a[:, 1:3]"},
      {"slice(a, -2, None, None, 2)", Operator, "a[..., ::2, :]"},
      {"select(a, 0, s)", Operator, "a[s]"},
      {"index(a, [None, b])", Operator, "a[:, b]"},
      {"mse_loss(a, b, 1)", Function, "torch.ops.aten.mse_loss(a, b, 1)"},
      {"aten.sum.dim_IntList(a, [0])", Method, "torch.ops.aten.sum.dim_IntList(a, [0])"},
      {"aten.random_.from(a, 0, 2)", Aten, "torch.ops.aten.random_(a, 0, 2)"},
      {"add(a, b, del=1)", Function, R"(torch.add(a, b, **{"del": 1}))"},
      {"_foreach_neg_([a, b])", Method, "torch._foreach_neg_([a, b])"},
  };
  for (const auto& form : forms) {
    Program program = read_notation("g = global(random(int8))\ndef fn(a, b, s):\n  " +
                                        form.statement + "\nfn(random(int8), random(int8), 2)",
                                    0);
    auto& function = program.functions[0];
    function.body[0].spelling = form.spelling;
    EXPECT_EQ(python_statement(function.body[0], python_scope(program, function)).code,
              form.expected);
  }
}

TEST(PythonSource, CallsNoMethodOnAnOperatorsNumber) {
  for (const std::string number : {"item(x)", "equal(x, x)", "allclose(x, x)"}) {
    Program program = read_notation(
        "def fn(x):\n  s = " + number + "\n  return mul(s, x)\nfn(random(float32))", 0);
    program.functions[0].body[1].spelling = Spelling::Method;
    EXPECT_THAT(python_source(program), ::testing::HasSubstr("torch.mul(s, x)")) << number;
  }
}

TEST(PythonSource, PutsParametersAndBuffersInAModule) {
  const Program program = read_notation(R"(
weight = parameter(random(float32, 2))
count = buffer(random(float32))
scale = global(2)
def fn(x):
    count += 1
    whole = x.chunk(1)
    return whole * weight * scale
fn(random(float32, 2)))",
                                        0);
  EXPECT_EQ(python_source(program), R"(import torch


class Model(torch.nn.Module):
    def __init__(self, weight, count):
        super().__init__()
        self.weight = weight
        self.register_buffer("count", count)

    def fn(self, x):
        self.count.add_(1)
        (whole,) = x.chunk(1)
        t = whole * self.weight
        return t * scale
)");
}

}  // namespace
}  // namespace conformance
