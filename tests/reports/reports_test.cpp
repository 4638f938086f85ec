#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "corpus/notation/notation.h"
#include "reports/markdown.h"
#include "reports/reproducer.h"
#include "reports/suite_results.h"
#include "reports/title.h"

namespace conformance {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

Finding literal_backward() {
  Finding finding{.backend = "inductor", .environment = {{"torch", "2.12.1"}}, .source = "seed 7"};
  finding.rules.torch_compile = {{"inductor", "inductor"}};
  finding.program = read_notation(R"(
def fn(z):
    return z * (0.5 - 2j)
backward(fn(values(complex64, [0.1 + 2j]).grad())))",
                                  0);
  finding.program.tensors.back() = {"grad", "grad_data", DType::Complex64, {1}, {1}};
  finding.program.storages.back() = {"grad_data",
                                     Elements(DType::Complex64, std::vector<Scalar>{1})};
  finding.program.steps[1].as<Backward>()->cotangents = {"grad"};
  finding.original = finding.program;
  finding.judgement = {Verdict::Crash, "", 1, {}, Failure{"AttributeError", "no 'get_name'"}};
  Trace trace;
  trace.calls["out"]["z"].values = initial_values(finding.program, finding.program.tensor("z"));
  finding.title = finding_title(finding, trace);
  return finding;
}

TEST(Reproducer, ReadsAsAPersonWouldWriteIt) {
  EXPECT_EQ(reproducer(literal_backward()),
            R"py("""backward of mul(complex64, complex literal): AttributeError: no 'get_name'

Seen with PyTorch 2.12.1.
"""

import os

os.environ["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0"

import torch

torch.set_num_threads(1)


def fn(z):
    return z * (0.5 - 2j)


def run(fn):
    z = torch.tensor([0.1 + 2j], dtype=torch.complex64, requires_grad=True)
    grad = torch.ones((1,), dtype=torch.complex64)
    out = fn(z)
    torch.autograd.grad(out, z, grad, allow_unused=True)


run(fn)  # Eager is fine.
run(torch.compile(fn))
)py");
}

TEST(Reproducer, AppliesTheUsersOptionsOverThePrograms) {
  Finding finding = literal_backward();
  finding.program.options = {true, true, {{"cpp.simdlen", "256"}, {"plant", "x"}}};
  finding.options = {{"dynamic", "false"}, {"cpp.simdlen", "1"}};
  EXPECT_THAT(
      reproducer(finding),
      AllOf(HasSubstr("torch.compile(fn, dynamic=False, fullgraph=True)"),
            HasSubstr("torch._inductor.config.cpp.simdlen = 1\n"), Not(HasSubstr("plant"))));
}

TEST(Title, NamesSeveralOperatorsAndALaterCall) {
  const Program program = read_notation(
      "def fn(a):\n  return "
      "a.sin().cos().exp().sin().abs().neg()\nfn(random(int8))\nfn(random(int8))",
      0);
  EXPECT_EQ(finding_title({.program = program,
                           .judgement = {Verdict::Mismatch, "", 1, Discrepancy{Check::DType}}},
                          {}),
            "sin, cos, exp, 2 more operators on a later call: wrong output dtype");
}

TEST(Title, NamesTheCulpritAndNoBystander) {
  const Finding finding{
      .program = read_notation("def fn(a):\n  return a.neg().argmax()\nfn(random(int8))", 0),
      .judgement = {Verdict::Mismatch, "", 0, Discrepancy{}},
      .culprit = Part{"lowering aten.argmax"},
      .bystanders = {"neg"}};
  EXPECT_EQ(finding_title(finding, {}),
            "any operator, argmax: wrong values (in lowering aten.argmax)");
  EXPECT_THAT(plainer_titles(finding, {}), ::testing::ElementsAre("neg, argmax: wrong values"));
}

TEST(Title, NamesTheConditionsThatAreLeft) {
  Finding finding = literal_backward();
  finding.program.tensors.front().neg = true;
  finding.program.tensors.back().conj = true;
  finding.program.options = {.dynamic = true, .switches = {{"cpp_wrapper", "true"}}};
  EXPECT_THAT(finding_title(finding, {}),
              HasSubstr(" with a conj cotangent, a neg-bit input, dynamic=True, cpp_wrapper: "));
}

TEST(Title, SaysWhenEagerSharesAWrongGradient) {
  const auto title = [](double eager) {
    const Discrepancy wrong{.check = Check::Gradient, .elements = {{0, eager, 1.0, 3.0, 0.1}}};
    return finding_title(
        {.program = literal_backward().program, .judgement = {Verdict::Mismatch, "", 1, wrong}},
        {});
  };
  EXPECT_TRUE(title(1.01).ends_with(": wrong gradient, in eager too"));
  EXPECT_TRUE(title(3.01).ends_with(": wrong gradient"));
}

TEST(Markdown, KeepsACompilersTextAsTextAndDropsPaths) {
  Finding finding = literal_backward();
  finding.title = "<img src=x> [link](y) @someone";
  finding.judgement.failure->trace = "```\n# heading\nFile \"/home/user/lib/ir.py\", a / b";
  EXPECT_THAT(markdown_report(finding),
              AllOf(HasSubstr(R"(# \<img src=x\> \[link\](y) \@someone)"),
                    HasSubstr("````text\nAttributeError: no 'get_name'\n```\n# heading\n"
                              "File \"ir.py\", a / b\n````"),
                    HasSubstr("- torch: 2.12.1")));
}

TEST(Markdown, TabulatesWrongElementsAndGivesOtherBackEndsTheirCase) {
  Finding finding = literal_backward();
  finding.backend = "exec:my worker";
  finding.judgement = {
      Verdict::Mismatch, "output 0 differs", 0,
      Discrepancy{Check::Value, Role::Output, "0", {{0, 1.0, 1.0001, 1.0, 2e-7}}, 1}};
  EXPECT_THAT(markdown_report(finding),
              AllOf(HasSubstr("| 0 | `1.0` | `1.0001` | `1.0` | ±2e-07 |"),
                    HasSubstr("`torch.testing.assert_close` for float32 and float64"),
                    HasSubstr("--backend worker-"), Not(HasSubstr("my worker")),
                    HasSubstr("conformance-case")));
}

TEST(Markdown, SaysWhenEagerSharesAWrongGradient) {
  Finding finding = literal_backward();
  const Discrepancy shared{Check::Gradient, Role::Gradient, "z", {{0, 1.0, 1.0, -1.0, 1e-4}}, 1};
  finding.judgement = {Verdict::Mismatch, "", 1, shared};
  EXPECT_THAT(markdown_report(finding),
              AllOf(HasSubstr("finite differences contradict"), Not(HasSubstr("disagrees")),
                    HasSubstr("assert_close(actual[0], -1.0, rtol=0, atol=0.0001)")));
}

TEST(SuiteResults, ShowInTheMatrixAndInJUnit) {
  const SuiteCase add{"add/a<b", "add", DType::Float32};
  const SuiteCase mul{"mul", "mul", DType::Complex64};
  const std::vector<SuiteResult> results = {
      {&add, "cpu", {Verdict::Pass}, false, 0.5},
      {&add, "cpu", {Verdict::Crash, "\"é\" & \x01\xFF"}, false, 0.25},
      {&mul, "cpu", {Verdict::Mismatch, "wrong"}, true, 0}};
  EXPECT_THAT(pass_matrix(results), HasSubstr("cpu    float32  complex64\n"
                                              "add    1/2 C    -\n"
                                              "mul    -        0/1 m\n"
                                              "(all)  1/2 C    0/1 m\n"));
  EXPECT_THAT(junit_xml("s", results),
              AllOf(HasSubstr(R"(tests="3" failures="1" errors="0" skipped="1" time="0.750")"),
                    HasSubstr(R"(classname="s.cpu" name="add/a&lt;b" time="0.500"/>)"),
                    HasSubstr("message=\"&quot;é&quot; &amp; \uFFFD\uFFFD\""),
                    HasSubstr(R"(<skipped message="expected mismatch: wrong"/>)")));
}

}  // namespace
}  // namespace conformance
