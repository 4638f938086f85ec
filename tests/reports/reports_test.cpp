#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "corpus/notation/notation.h"
#include "program/installation.h"
#include "program/json/case.h"
#include "program/json/results.h"
#include "reports/html/page.h"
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
  finding.rules.settings = {
      {"dynamic", ""}, {"fullgraph", ""}, {"cpp.simdlen", "torch._inductor.config.cpp.simdlen"}};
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

TEST(Report, HasTheCaseExactlyIfItsReproducerReadsIt) {
  Finding finding = literal_backward();
  const std::string data = print_case(finding.program);
  EXPECT_THAT(markdown_report(finding), Not(HasSubstr(data)));
  finding.needs_worker = true;
  EXPECT_THAT(markdown_report(finding), AllOf(HasSubstr(check_command(finding)), HasSubstr(data)));
  finding.earlier = {finding.program};
  EXPECT_THAT(markdown_report(finding),
              AllOf(HasSubstr("EARLIER"), HasSubstr("case.json</summary>")));
}

TEST(Reproducer, KeepsToTheGpu) {
  Finding finding = literal_backward();
  finding.program = read_notation(R"(
def fn(x):
    with autocast(bfloat16):
        y = x @ eye(2)
    return y
fn(values(float32, [1, 2])))",
                                  0);
  finding.program.storages[0].data.set(0, -std::nan(""));
  finding.judgement.step = 0;
  finding.options = {{"device", "cuda"}};
  EXPECT_THAT(reproducer(finding),
              AllOf(HasSubstr("torch.set_default_device(\"cuda\")\n"
                              "torch.backends.cudnn.allow_tf32 = False\n"),
                    HasSubstr(R"(torch.autocast("cuda", dtype=torch.bfloat16))"),
                    HasSubstr(R"(torch.eye(2, device="cuda"))"),
                    HasSubstr("torch.empty((2,), dtype=torch.float32).copy_(torch.frombuffer(")));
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

TEST(Title, BlamesNoSwitchOfAnotherBackEndBeforeReduction) {
  Finding finding = literal_backward();
  finding.unreduced = true;
  finding.rules.settings = {{"cpp_wrapper", "torch._inductor.config.cpp_wrapper"}};
  finding.program.options.switches = {{"xnnpack", "false"}};
  EXPECT_THAT(finding_title(finding, {}), HasSubstr(" with a switch: "));
  finding.program.options.switches = {{"cpp_wrapper", "true"}};
  EXPECT_THAT(finding_title(finding, {}), HasSubstr(" with cpp_wrapper: "));
  finding.program.options.switches = {{"torch._dynamo.config.specialize_int", "true"}};
  EXPECT_THAT(finding_title(finding, {}), HasSubstr(" with torch._dynamo.config.specialize_int: "));
}

TEST(Reproducer, DoesAroundACallWhatTheSwitchesAsk) {
  Finding finding = literal_backward();
  finding.program = read_notation(R"(
def fn(x):
    with autocast(bfloat16):
        def block(y):
            return y @ y
        z = checkpoint(block, x)
    return z
fn(random(float32, 2, 2)))",
                                  0);
  finding.judgement.step = 0;
  const std::string name = finding.program.tensors.front().name;
  finding.program.options.switches = {{"mark_dynamic." + name, "1,5"}};
  EXPECT_THAT(reproducer(finding),
              AllOf(HasSubstr("checkpoint.checkpoint(block, x, use_reentrant=False)"),
                    HasSubstr("maybe_mark_dynamic(" + name + ", 1)"), Not(HasSubstr(", 5)")),
                    HasSubstr("with torch.autocast")));
  finding.program.options.switches = {{"modes_around_calls", "true"}};
  EXPECT_THAT(reproducer(finding),
              AllOf(HasSubstr(R"(fn = torch.autocast("cpu", dtype=torch.bfloat16)(fn))"),
                    Not(HasSubstr("with torch.autocast"))));
  // The worker of an exported model's compiler exports the block with the rest.
  finding.rules.torch_compile[finding.backend] = "compile_function = print\n";
  EXPECT_THAT(reproducer(finding),
              AllOf(HasSubstr("with torch.autocast"), Not(HasSubstr(")(fn)"))));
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

TEST(Title, SaysWhichSideLacksAGradient) {
  const auto title = [](bool is_surplus) {
    const Discrepancy lone{.check = Check::Gradient, .is_surplus = is_surplus};
    const std::string stored = to_json(Judgement{Verdict::Mismatch, "", 1, lone}).dump();
    return finding_title({.program = literal_backward().program,
                          .judgement = read_judgement(JsonNode::parse(stored))},
                         {});
  };
  EXPECT_TRUE(title(false).ends_with(": missing gradient"));
  EXPECT_TRUE(title(true).ends_with(": a gradient where eager has none"));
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
                    HasSubstr("depends on the result's dtype"), Not(HasSubstr("topic: fuzzer")),
                    HasSubstr("--backend worker-"), Not(HasSubstr("my worker")),
                    HasSubstr("conformance-case")));
}

TEST(Markdown, SaysWhenEagerSharesAWrongGradient) {
  Finding finding = literal_backward();
  const Discrepancy shared{Check::Gradient, Role::Gradient, "z", {{0, 1.0, 1.0, -1.0, 1e-4}}, 1};
  finding.judgement = {Verdict::Mismatch, "", 1, shared};
  EXPECT_THAT(markdown_report(finding),
              AllOf(HasSubstr("finite differences contradict"), Not(HasSubstr("disagrees")),
                    HasSubstr("assert_close(got[0], -1.0, rtol=0, atol=0.0001)")));
}

Finding for_pytorch() {
  Finding finding = literal_backward();
  finding.rules.tracker = "pytorch";
  finding.rules.torch_compile.insert({{"dynamo:eager", "eager"}, {"aot_eager", "aot_eager"}});
  return finding;
}

TEST(Reproducer, UsesTheFirstFailingLayerThatItCanName) {
  Finding finding = for_pytorch();
  finding.first_failing_layer = "aot_eager";
  EXPECT_THAT(reproducer(finding), HasSubstr(R"(torch.compile(fn, backend="aot_eager"))"));
  finding.rules.torch_compile.erase("aot_eager");
  EXPECT_THAT(reproducer(finding), HasSubstr("torch.compile(fn))"));
}

TEST(Markdown, FillsInPyTorchsTemplate) {
  Finding finding = for_pytorch();
  finding.ablation = {{"dynamo:eager", Verdict::Pass}, {"aot_eager", Verdict::Crash}};
  finding.culprit = Part{"decomposition mul", "torch/_refs/__init__.py:17"};
  finding.versions = "PyTorch version: 2.12.1\ncuDNN: /opt/secret/libcudnn.so";
  finding.program.options.switches = {{"cpp.simdlen", "256"}};
  EXPECT_THAT(markdown_report(finding),
              AllOf(HasSubstr("`topic: fuzzer`"), HasSubstr("### Error logs"),
                    HasSubstr(R"(decomposition mul, at torch/\_refs/\_\_init_\_.py:17.)"),
                    HasSubstr("| backend=\"eager\" | pass |\n| backend=\"aot_eager\" | crash |\n"
                              "| backend=\"inductor\" | crash |"),
                    HasSubstr("PyTorch version: 2.12.1\ncuDNN: libcudnn.so"),
                    HasSubstr("    @torch._inductor.config.patch(\"cpp.simdlen\", 256)\n"
                              "    def test_mul_crash(self):")));
}

TEST(Markdown, FollowsTheTrackerOfTheFirstLayerThatFails) {
  Finding finding = literal_backward();
  finding.rules.tracker = "onnxruntime";
  finding.rules.trackers = {{"optimiser", "onnxscript"}};
  finding.environment["onnxruntime"] = "1.2.3";
  finding.versions = "OS:  Some Linux {title}\nArchitecture: x86_64";
  EXPECT_THAT(markdown_report(finding),
              AllOf(HasSubstr("### ONNX Runtime Version or Commit ID\n\n1.2.3\n"),
                    HasSubstr("### OS Version\n\nSome Linux {title}\n")));
  finding.first_failing_layer = "optimiser";
  EXPECT_THAT(markdown_report(finding),
              AllOf(HasSubstr("microsoft/onnxscript"), Not(HasSubstr("ONNX Runtime")),
                    Not(HasSubstr("## Ablation"))));
}

TEST(Markdown, EachTrackersFormHasTheWholeFinding) {
  Finding finding = literal_backward();
  finding.versions = "all of the installation";
  finding.ablation = {{"a layer", Verdict::Pass}};
  std::vector<std::string> trackers = {"../html/page"};
  for (const auto& form : std::filesystem::directory_iterator(installed_data("trackers"))) {
    trackers.push_back(form.path().stem());
  }
  for (const std::string& tracker : trackers) {
    finding.rules.tracker = tracker;
    EXPECT_THAT(markdown_report(finding),
                AllOf(HasSubstr("def fn("), HasSubstr(finding.judgement.failure->message),
                      HasSubstr("- torch: 2.12.1"), HasSubstr("all of the installation"),
                      HasSubstr("| a layer | pass |"), HasSubstr("Found by")))
        << tracker;
  }
}

TEST(Markdown, SaysWhenDefaultTolerancesAllowTheGap) {
  Finding finding = for_pytorch();
  finding.judgement = {
      Verdict::Mismatch, "", 0,
      Discrepancy{Check::Value, Role::Output, "0", {{0, 1.0, 1.0001, 1.0, 2e-7}}, 1}};
  finding.wrong_tensor = {DType::Float16};
  EXPECT_THAT(markdown_report(finding), AllOf(HasSubstr("is within the default tolerances"),
                                              Not(HasSubstr("topic: fuzzer"))));
  finding.wrong_tensor = {DType::Float32};
  EXPECT_THAT(markdown_report(finding),
              AllOf(HasSubstr("exceeds the default tolerances"), HasSubstr("topic: fuzzer")));
}

TEST(Markdown, FitsInAnIssue) {
  Finding finding = for_pytorch();
  finding.program = read_notation("def fn(x):\n  return -x\nfn(random(float64, 90, 90))", 0);
  finding.judgement.step = 0;
  finding.judgement.failure->trace = std::string(100'000, 'x') + "\nAttributeError: last words";
  const std::string report = markdown_report(finding);
  EXPECT_LT(report.size(), 65'536);
  EXPECT_THAT(report, AllOf(HasSubstr("def fn(x):"), HasSubstr("Attach `repro.py`"),
                            HasSubstr("last words"), HasSubstr("- torch: 2.12.1")));
  for (int index = 0; index < 10'000; ++index) finding.environment[std::to_string(index)] = "long";
  EXPECT_LT(markdown_report(finding).size(), 65'536);
}

TEST(Page, GroupsByCulpritUnderSeverityAndPutsMarkedFindingsLast) {
  std::vector<Finding> findings(5, literal_backward());
  for (std::size_t index = 0; index < 5; ++index) findings[index].id = std::to_string(index);
  findings[0].mark = Mark::Filed;
  findings[0].mark_label = "owner/project#7";
  findings[1].culprit = findings[3].culprit = Part{"pass <a>"};
  findings[2].culprit = Part{"pass b"};
  for (const int index : {0, 4}) {
    findings[index].judgement = {Verdict::Mismatch, "", 0,
                                 Discrepancy{Check::Shape, Role::Output, "0"}};
  }
  const std::string page = html::page(findings, {}, {});
  std::vector<std::size_t> places;
  for (const std::string id : {"4", "1", "3", "2", "0"}) {
    places.push_back(page.find("id=\"f" + id + "\""));
  }
  EXPECT_TRUE(std::ranges::is_sorted(places) && places.back() != page.npos);
  EXPECT_THAT(page, AllOf(HasSubstr(">filed</span>"), HasSubstr("owner/project/issues/7"),
                          Not(HasSubstr("pass <a>"))));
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
