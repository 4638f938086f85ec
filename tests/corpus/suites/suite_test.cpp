#include "corpus/suite.h"

#include <filesystem>
#include <random>
#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "corpus/notation/notation.h"
#include "corpus/suite_file.h"
#include "oracles/judge.h"
#include "oracles/reference.h"
#include "program/catalogue.h"
#include "program/edits.h"
#include "program/error.h"
#include "program/files.h"
#include "program/json/case.h"
#include "program/validate.h"

namespace conformance {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::ThrowsMessage;

constexpr std::string_view example = R"(
compile(dynamic=True, cpp_wrapper="true")
weight = parameter(values(float32, [[1, 2.5], [-0.0, inf]]).t().grad())
def fn(a, s):
    a -= 0.5 - 2j  # A comment.
    return a[..., 0, 1:] * s, weight.sum(dtype=float64)
base = random(complex64, 4, 2, 3, low=1, high=2)
out = fn(base[1::2].conj(), -2)
base.copy_(random(float32, 3))
raises(backward(out))
set_grad_enabled(False)
)";

TEST(Notation, ReadsDataCodeAndSteps) {
  const Program program = read_notation(example, 1);
  EXPECT_EQ(program.options, (CompileOptions{true, false, {{"cpp_wrapper", "true"}}}));
  EXPECT_EQ(initial_values(program, program.tensor("weight_value")).data.get(1), Scalar(-0.0));
  EXPECT_EQ(program.tensor("a"),
            (Tensor{"a", "base_data", DType::Complex64, {2, 2, 3}, {12, 3, 1}, 6, true}));
  const Block& body = program.function("fn").body;
  ASSERT_EQ(body.size(), 5);
  EXPECT_EQ(body[0].arguments[1], literal(std::complex(0.5, -2.0)));
  EXPECT_THAT(body[1].arguments, ElementsAre(variable("a"), literal(-2), literal(0)));
  EXPECT_THAT(body[2].arguments,
              ElementsAre(variable("t"), literal(-1), literal(1), Argument{}, literal(1)));
  EXPECT_EQ(body[4].spelling, Spelling::Method);
  ASSERT_EQ(program.steps.size(), 4);
  EXPECT_TRUE(program.steps[2].raises);
}

TEST(Notation, DataDependsOnTheSeedAlone) {
  EXPECT_EQ(read_notation(example, 1), read_notation(example, 1));
  EXPECT_NE(read_notation(example, 1), read_notation(example, 2));
}

TEST(Notation, NamesTheLineAndCauseOfBadInput) {
  const struct {
    std::string_view from, to, message;
  } edits[] = {
      {"* s", "* u", "line 6: 'u' is not defined"},
      {"* s", "$ s", R"(line 6: unexpected "$")"},
      {"weight.sum", "weight.summ", "unknown operator 'summ'"},
      {"[1, 2.5]", "[1]", "line 3: the lists have different lengths"},
      {"4, 2, 3", "65536, 65536", "line 7: more than the limit"},
      {", -2)", ")", "line 8: 'fn' takes 2 arguments, not 1"},
      {"backward(out)", "backward(other)", "line 10: there is no call 'other'"},
      {"2.5", "2.5.1", "line 3: '2.5.1' is not a number"},
  };
  for (const auto& edit : edits) {
    std::string text(example);
    text.replace(text.find(edit.from), edit.from.size(), edit.to);
    EXPECT_THAT([&] { read_notation(text, 1); }, ThrowsMessage<UserError>(HasSubstr(edit.message)));
  }
  EXPECT_THAT([] { read_notation(std::string(100000, '('), 1); },
              ThrowsMessage<UserError>(HasSubstr("nested deeper")));
}

TEST(Notation, DamagedTextIsRefusedOrReadsAsAValidProgram) {
  std::mt19937_64 random(3);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text(example);
    text.replace(random() % text.size(), random() % 6, random() % 2, text[random() % text.size()]);
    try {
      const Program program = read_notation(text, 1);
      EXPECT_EQ(parse_case(print_case(program)), program);
    } catch (const UserError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1500);
}

TEST(SuiteFile, ExpandsEveryCombination) {
  std::vector<std::string> seen;
  for (const CaseText& text : expand_suite_file(R"(
      [defaults]
      dtype = ["complex64", "float64"]
      code = "{real} {sign}"
      [[case]]
      forms = [{ op = "add", sign = "+" }, { op = "sub", sign = "-" }]
      [[case]]
      forms = [{ name = "own", op = "neg", dtype = "int8", sign = "{op}" }])")) {
    seen.push_back(text.name + ": " + text.code);
  }
  EXPECT_THAT(seen,
              ElementsAre("add/complex64: float32 +", "add/float64: float64 +",
                          "sub/complex64: float32 -", "sub/float64: float64 -", "own: int8 neg"));
}

TEST(SuiteFile, NamesThePlaceAndCauseOfBadInput) {
  const std::string head = "[[case]]\nop = 'neg'\ndtype = 'int8'\n";
  const std::string valid = head + "code = '''def f(x):\n return -x\nf(random(int8))'''\n";
  const std::pair<std::string, std::string> files[] = {
      {"", "the suite has no cases"},
      {"[[case]\n", "line 1"},
      {"[[cases]]\n", "line 1: expected [defaults] or [[case]], not 'cases'"},
      {head, "line 1: the case lacks 'code'"},
      {head + "code = 3", "line 4: 'code' must be a string"},
      {head + "code = '{size}'", "line 1: the case has no variable 'size'"},
      {head + "code = '{code}'", "defined in terms of itself"},
      {head + "code = 'f('", ".toml:1: case 'neg/int8': line 1: the statement is incomplete"},
      {head + "script = 'import os'",
       "case 'neg/int8' is a script, which a suite file must not run"},
      {valid + valid, "two cases are called 'neg/int8'"},
  };
  const auto path =
      std::filesystem::temp_directory_path() / ("suite-" + std::to_string(getpid()) + ".toml");
  for (const auto& [text, message] : files) {
    write_file(path, text);
    EXPECT_THAT([&] { load_suite(path); }, ThrowsMessage<UserError>(HasSubstr(message)));
  }
  write_file(path, valid);
  EXPECT_EQ(load_suite(path).size(), 1);
  std::filesystem::remove(path);
  EXPECT_THAT([] { load_suite("complx"); },
              ThrowsMessage<UserError>(HasSubstr("backward, bugs, bugs/aoti")));
}

TEST(Suites, EachOfTwentyModelsRunsInInferenceAndInTraining) {
  std::map<std::string, std::set<bool>> trains;
  for (const SuiteCase& test : load_suite("models")) {
    trains[test.op].insert(test.script.find(".backward()") != std::string::npos);
  }
  EXPECT_GT(trains.size(), 20);
  for (const auto& [model, modes] : trains) EXPECT_EQ(modes.size(), 2) << model;
}

TEST(Suites, EagerRunsEveryCaseAsItIsMarked) {
  EXPECT_THAT(suite_names(),
              IsSupersetOf({"backward", "complex", "dynamic", "mutation", "scalars"}));
  for (const std::string& name : suite_names()) {
    for (SuiteCase& test : load_suite(name)) {
      if (!test.script.empty()) continue;
      fit_cotangents(test.program, trace_reference(test.program));
      validate(test.program);
      const Trace trace = trace_reference(test.program);
      EXPECT_FALSE(trace.failed_step) << name << " " << test.name << ": "
                                      << (trace.failure ? trace.failure->message : "no error");
    }
  }
}

TEST(Suites, ComplexHasEveryComplexOperatorInBothWidths) {
  std::set<std::pair<std::string, DType>> cells;
  for (const SuiteCase& test : load_suite("complex")) cells.emplace(test.op, test.dtype);
  for (const Operator& row : catalogue()) {
    for (const DType dtype : {DType::Complex64, DType::Complex128}) {
      if (!row.dtypes.contains(dtype) || row.family == Family::Sampled) continue;
      EXPECT_TRUE(cells.contains({std::string(row.name), dtype})) << row.name;
    }
  }
}

TEST(Suites, ComplexCatchesTheTextbookFormulas) {
  const std::pair<std::string, std::string> formulas[] = {
      {"abs/overflow", "sqrt(x * x + y * y)"},
      {"abs/underflow", "sqrt(x * x + y * y)"},
      {"div/overflow", "complex((x * x + y * y) / (x * x + y * y), x * y - x * y)"},
      {"div/same_operand", "complex(x / x, y / y)"},
      {"log/overflow", "complex(log(x * x + y * y) / 2, atan2(y, x))"},
      {"sqrt/cut", "sqrt(complex(x, abs(y)))"},
      {"tanh/overflow", "complex(sinh(2 * x), sin(2 * y)) / (cosh(2 * x) + cos(2 * y))"},
      {"log1p/small", "log(1 + z)"},
      {"asinh/cancellation", "log(z + sqrt(z * z + 1))"},
      {"pow/zero_base",
       "polar(exp(n.real * log(abs(z))), n.imag * log(abs(z)) + n.real * angle(z))"},
      {"prod/axis", "complex(x.prod(0), y.prod(0)), z.prod(-1)"},
      {"roll/no_axis", "view_as_complex(view_as_real(z).roll([1]))"},
      {"add/literal_and_alpha", "z + 2"},
      {"mul/complex_literal", "z * 2"},
  };
  const std::vector<SuiteCase> suite = load_suite("complex");
  for (const auto& [name, formula] : formulas) {
    const Function wrong =
        read_notation(
            "def fn(z, n):\n  x = z.real\n  y = z.imag\n  return " + formula + "\nfn(1, 1)", 0)
            .functions[0];
    for (const std::string dtype : {"/complex64", "/complex128"}) {
      const SuiteCase* test = find_named(suite, name + dtype);
      ASSERT_NE(test, nullptr) << name;
      Program miscompiled = test->program;
      miscompiled.functions[0] = wrong;
      EXPECT_EQ(name_of(judge(test->program, {run_reference(miscompiled)}).verdict), "mismatch")
          << test->name;
    }
  }
}

}  // namespace
}  // namespace conformance
