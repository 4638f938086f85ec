#include "oracles/judge.h"

#include <cmath>
#include <functional>
#include <limits>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "oracles/reference.h"
#include "tests/oracles/compilers.h"
#include "tests/support/programs.h"

namespace conformance {
namespace {

using namespace std::complex_literals;
using enum DType;
using testing::add_backward;
using ::testing::HasSubstr;
using testing::Input;
using testing::judge_edited;
using testing::single_call;
using testing::vector_of;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

const Argument x = variable("x");
const Argument w = variable("w");
const Argument a = variable("a");
const Argument b = variable("b");

Input input(const std::string& name, DType dtype, const std::vector<Scalar>& values) {
  return {name, vector_of(dtype, values)};
}

/// A program that returns `y`, and a compiler that has `claimed` as the first element of `y`.
struct Claim {
  std::string what;
  std::vector<Input> inputs;
  Block body;
  Scalar claimed;

  Judgement judgement() const {
    return judge_edited(single_call(inputs, body, {"y"}), [&](Execution& run) {
      run.at(0).observations.at(0).values.data.set(0, claimed);
    });
  }
};

TEST(Judge, CatchesWrongValues) {
  const Claim claims[] = {
      {"an error of 1e-4", {input("x", Float32, {1.0})}, {{{"y"}, "exp", {x}}}, 2.71855},
      {"a literal rounded to float32",
       {input("x", Float64, {3.0})},
       {{{"y"}, "mul", {x, literal(0.1)}}},
       3.0 * 0.1F},
      {"a literal not rounded in a comparison",
       {input("x", Float32, {0.1})},
       {{{"y"}, "eq", {x, literal(0.1)}}},
       false},
      {"a lost sign of zero",
       {input("x", Float32, {-0.0})},
       {{{"a"}, "zeros_like", {x}}, {{"b"}, "add", {x, a}}, {{"y"}, "reciprocal", {b}}},
       -inf},
      {"the other sign of a sum whose product is exactly zero",
       {input("x", Float64, {0.0}), input("w", Float64, {-1e-170})},
       {{{"a"}, "addcmul", {x, x, w}}, {{"y"}, "reciprocal", {a}}},
       -inf},
      {"a remnant of an infinite power, which is exactly zero",
       {input("x", Float64, {0.5}), input("w", Float64, {inf})},
       {{{"a"}, "pow", {x, w}}, {{"y"}, "gt", {a, literal(0)}}},
       true},
      {"a lost NaN", {input("x", Float32, {nan})}, {{{"y"}, "relu", {x}}}, 0.0},
      {"a naive abs", {input("x", Complex64, {1e20 + 1e20i})}, {{{"y"}, "abs", {x}}}, inf},
      {"a naive abs of a small number",
       {input("x", Complex64, {1e-25})},
       {{{"y"}, "abs", {x}}},
       0.0},
      {"a naive quotient", {input("x", Complex64, {1e20 + 1e20i})}, {{{"y"}, "div", {x, x}}}, nan},
      {"a naive tanh", {input("x", Complex64, {50.0 + 1i})}, {{{"y"}, "tanh", {x}}}, nan},
      {"a naive power of zero",
       {input("x", Complex64, {0.0}), input("w", Complex64, {2.0})},
       {{{"y"}, "pow", {x, w}}},
       nan},
      {"a naive log1p", {input("x", Complex64, {1e-10})}, {{{"y"}, "log1p", {x}}}, 0.0},
      {"the wrong side of a cut", {input("x", Complex64, {-4.0})}, {{{"y"}, "sqrt", {x}}}, -2i},
      {"an integer off by one",
       {input("x", Int64, {std::int64_t{1} << 60})},
       {{{"y"}, "add", {x, literal(1)}}},
       std::int64_t{1} << 60},
      {"a wrong argmax",
       {input("x", Float32, {1.0, 9.0, 1.0})},
       {{{"a"}, "sub", {x, literal(2)}}, {{"y"}, "argmax", {a}}},
       2},
      {"a write through a view that is lost",
       {input("x", Float32, {1.0, 2.0})},
       {{{"y"}, "sin", {x}},
        {{"a"}, "select", {variable("y"), literal(0), literal(0)}},
        {{}, "mul_", {a, literal(3)}}},
       std::sin(1.0)},
      {"wrong bits", {input("x", Float32, {1.0})}, {{{"y"}, "view", {x, {Int32}}}}, 1},
      {"an element beside an undefined one",
       {input("x", Float32, {2.5, 1e30})},
       {{{"a"}, "to", {x, {Int32}}}, {{"y"}, "cat", {{Argument::List{a, a}}}}},
       3},
      {"the branch that is taken",
       {input("x", Float32, {3e38})},
       {{{"a"}, "mul", {x, x}},
        {{"b"}, "lt", {x, literal(0)}},
        {{"y"}, "where", {b, a, literal(1.0)}}},
       2.0},
      {"a wrong pseudo-inverse",
       {{"x", {{2, 1}, Elements(Complex128, {1.0 + 1i, 1.0 - 1i})}}},
       {{{"y"}, "aten.linalg_pinv", {x}}},
       0.25 + 0.25i},
      {"a wrong list operator",
       {input("x", Float32, {1.0})},
       {{{"y"}, "aten._foreach_add", {{Argument::List{x}}, literal(2)}}},
       3.001},
  };
  for (const Claim& claim : claims) {
    const Judgement judgement = claim.judgement();
    EXPECT_EQ(judgement.verdict, Verdict::Mismatch) << claim.what << ": " << judgement.detail;
  }
}

TEST(Judge, AllowsWhatCorrectCompilersMayDo) {
  const Argument zero = literal(0);
  const Claim claims[] = {
      {"another order of a sum",
       {input("x", Float32, {1e4, 1e-4, -1e4})},
       {{{"y"}, "sum", {x}}},
       1e-4},
      {"an exact zero where eager divides by noise",
       {input("x", Float32, {1.0, 1e-7, -1.0})},
       {{{"a"}, "sum", {x}}, {{"y"}, "floor_divide", {zero, a}}},
       nan},
      {"a whole exponent that eager just misses",
       {input("x", Float32, {1.0, 1e-7})},
       {{{"a"}, "sum", {x}}, {{"y"}, "pow", {literal(-2.0), a}}},
       -2.0},
      {"a pole that eager just misses",
       {input("x", Float32, {0.1}), input("w", Float32, {0.10000001})},
       {{{"a"}, "div", {x, w}}, {{"y"}, "atanh", {a}}},
       inf},
      {"a fused multiply-add",
       {input("x", Float32, {1.0 + 0x1p-20})},
       {{{"a"}, "mul", {x, x}}, {{"y"}, "sub", {a, literal(1.0 + 0x1p-19)}}},
       0x1p-40},
      {"the sign that a fused multiply-add keeps of an underflow",
       {input("x", Float64, {0.0}), input("w", Float64, {1e-170})},
       {{{"a"}, "mul", {w, w}}, {{"b"}, "sub", {x, a}}, {{"y"}, "reciprocal", {b}}},
       -inf},
      {"a float32 intermediate",
       {input("x", Float16, {0.001})},
       {{{"a"}, "add", {x, literal(8)}}, {{"y"}, "sub", {a, literal(8)}}},
       0.001},
      {"a skipped conversion",
       {input("x", Float32, {1.001})},
       {{{"a"}, "to", {x, {BFloat16}}}, {{"y"}, "to", {a, {Float32}}}},
       1.001},
      {"no overflow on the way",
       {input("x", Float16, {300.0})},
       {{{"a"}, "mul", {x, x}}, {{"y"}, "div", {a, x}}},
       300.0},
      {"the other side of a step",
       {input("x", Float32, {6.0})},
       {{{"a"}, "div", {x, literal(3)}}, {{"y"}, "floor", {a}}},
       1.0},
      {"an equality that rounding decides",
       {input("x", Float32, {0.1})},
       {{{"a"}, "exp", {x}}, {{"b"}, "log", {a}}, {{"y"}, "eq", {b, x}}},
       true},
      {"the other sign of a complex zero",
       {input("x", Complex64, {4.0})},
       {{{"a"}, "neg", {x}}, {{"y"}, "sqrt", {a}}},
       2i},
      {"another complex infinity",
       {input("x", Complex64, {std::complex(1.0, inf)})},
       {{{"y"}, "add", {x, literal(1)}}},
       std::complex(2.0, inf)},
      {"a NaN that eager's attention loses",
       {{"x", {{1, 1, 1, 1}, Elements(Float32, std::vector<Scalar>{nan})}},
        {"w", {{1, 1, 1, 1}, Elements(Float32, std::vector<Scalar>{1.0})}}},
       {{{"y"}, "scaled_dot_product_attention", {x, w, w}}},
       nan},
      {"an infinite alpha on a sum and not on its terms",
       {{"x", {{1, 2}, Elements(Float32, {1.0, 2.0})}},
        {"w", {{2, 2}, Elements(Float32, {1.0, 1.0, -1.0, -1.0})}}},
       {{{"y"}, "addmm", {x, x, w}, {{"alpha", literal(inf)}}}},
       -inf},
      {"a flushed subnormal",
       {input("x", Float32, {1e-40})},
       {{{"y"}, "mul", {x, literal(1e20)}}},
       0.0},
      {"a float that no integer holds",
       {input("x", Float32, {300.0})},
       {{{"y"}, "to", {x, {Int8}}}},
       127},
      {"the sign of a NaN",
       {input("x", Float32, {nan})},
       {{{"a"}, "abs", {x}}, {{"y"}, "signbit", {a}}},
       true},
      {"a negative modulus", {input("x", Float32, {-1.0})}, {{{"y"}, "polar", {x, x}}}, nan},
      {"the index of a tie", {input("x", Int32, {7, 1, 7})}, {{{"y"}, "argmax", {x}}}, 2},
      {"the order of a tie", {input("x", Float32, {0.0, 0.0})}, {{{"a", "y"}, "sort", {x}}}, 1},
      {"the first of two writes",
       {input("x", Float32, {1.0, 2.0}), input("w", Int64, {0, 0})},
       {{{"y"}, "scatter", {x, zero, w, x}}},
       1.0},
      {"another write to an overlapping view",
       {input("x", Float32, {1.0, 2.0, 3.0})},
       {{{"y"}, "clone", {x}},
        {{"a"}, "as_strided", {variable("y"), integer_list({2, 2}), integer_list({1, 1})}},
        {{}, "mul_", {a, literal(2)}},
        {{"b"}, "sum", {a}},
        {{}, "fill_", {variable("y"), b}}},
       16.0},
      {"the other sign of a singular vector",
       {{"x", {{1, 1}, Elements(Float32, std::vector<Scalar>{2.0})}}},
       {{{"y", "a", "b"}, "aten.linalg_svd", {x}}},
       -1.0},
      {"the bits of a rounded value",
       {input("x", Float32, {1.0})},
       {{{"a"}, "exp", {x}}, {{"y"}, "view", {a, {Int32}}}},
       0x402df855},
      {"an error that passes through item",
       {input("x", Float32, {1e4, 1e-4, -1e4})},
       {{{"a"}, "sum", {x}}, {{"b"}, "item", {a}}, {{"y"}, "full", {integer_list({1}), b}}},
       1e-4},
      {"uninitialised memory",
       {input("x", Float32, {1.0})},
       {{{"y"}, "aten.empty_like", {x}}},
       5.0},
  };
  for (const Claim& claim : claims) {
    const Judgement judgement = claim.judgement();
    EXPECT_THAT(judgement.verdict, ::testing::AnyOf(Verdict::Pass, Verdict::Inconclusive))
        << claim.what << ": " << judgement.detail;
  }
}

/// `y = sin(x) * w` as a matrix, with `w` doubled in place and a backward.
Program every_kind_of_observation() {
  Program program = single_call(
      {{"x", {{2, 1, 2}, Elements(Float32, {0.5, 1.0, 1.5, 2.0})}, true},
       input("w", Float32, {3.0, 4.0}),
       {"unused", vector_of(Float32, {1.0}), true}},
      {{{}, "mul_", {w, literal(2)}}, {{"a"}, "sin", {x}}, {{"y"}, "mul", {a, w}}}, {"y"});
  add_backward(program, {{{2, 1, 2}, Elements(Float32, {1.0, 1.0, 1.0, 1.0})}});
  return program;
}

TEST(Judge, NamesTheMostSevereDifference) {
  const auto output = [](Execution& run) -> Observation& { return run[0].observations[0]; };
  const auto gradients = [](Execution& run) -> auto& { return run[1].observations; };
  const auto unused_gradient = [](double value) {
    return Observation{Role::Gradient, "unused", vector_of(Float32, {value}), {1}};
  };
  const struct {
    std::function<void(Execution&)> edit;
    std::optional<Check> check;
    std::string detail;
  } rows[] = {
      {[&](Execution& run) {
         output(run).values.data.set(3, 0.0);
         output(run).aliases = "x_data";
       },
       Check::Value, "output 0 is wrong in 1 of 4 elements: at [1, 0, 1]"},
      {[&](Execution& run) { gradients(run)[0].values.data.set(0, 0.0); }, Check::Gradient, "of x"},
      {[&](Execution& run) { gradients(run).clear(); }, Check::Gradient, "is missing"},
      {[&](Execution& run) { gradients(run).push_back(unused_gradient(1)); }, Check::Gradient,
       "eager has none"},
      {[&](Execution& run) { gradients(run).push_back(unused_gradient(0)); }},
      {[&](Execution& run) { run[0].observations[2].values.data.set(0, 3.0); }, Check::MutatedInput,
       "input w"},
      {[&](Execution& run) { output(run).values.data = Elements(Float64, std::int64_t{4}); },
       Check::DType, "float64, not float32"},
      {[&](Execution& run) { output(run).values.sizes = {4}; }, Check::Shape, "[4], not [2, 1, 2]"},
      {[&](Execution& run) { run[0].observations.clear(); }, Check::Shape, "output 0 is missing"},
      {[&](Execution& run) { output(run).aliases = "x_data"; }, Check::Alias, "views x_data"},
      {[&](Execution& run) { output(run).strides = {1, 2, 2}; }, Check::Strides, "[1, 2, 2]"},
      {[&](Execution& run) { output(run).strides = {2, 9, 1}; }},
      {[&](Execution& run) { run[0].observations[2].strides = {2}; }, Check::Strides, "input w"},
      {[&](Execution& run) { run[0].observations[2].values.sizes = {1, 2}; }, Check::Shape,
       "input w"},
      {[&](Execution& run) { output(run).requires_grad = false; }, Check::RequiresGrad,
       "requires no gradient"},
      {[&](Execution& run) { output(run).requires_grad.reset(); }},
      {[&](Execution& run) { gradients(run)[0].strides = {1, 2, 2}; }},
  };
  for (const auto& row : rows) {
    const Judgement judgement = judge_edited(every_kind_of_observation(), row.edit);
    EXPECT_THAT(judgement.detail, HasSubstr(row.detail));
    ASSERT_EQ(judgement.verdict, row.check ? Verdict::Mismatch : Verdict::Pass) << judgement.detail;
    if (row.check) EXPECT_EQ(judgement.discrepancy->check, row.check);
    if (row.check) EXPECT_EQ(judgement.discrepancy->misses_copy, row.check == Check::Alias);
    if (row.check) EXPECT_EQ(judgement.discrepancy->is_surplus, row.detail == "eager has none");
    EXPECT_EQ(judgement, judge_edited(every_kind_of_observation(), row.edit));
  }
}

TEST(Judge, GivesTheVerdictsThatNeedNoValues) {
  const Failure error{"KeyError", "lost\nmore"};
  Program program = every_kind_of_observation();
  const Execution eager = run_reference(program);
  const Execution raising = {eager[0], {.raised = error}};

  const Judgement crash = judge(program, {raising});
  EXPECT_EQ(crash, (Judgement{Verdict::Crash, "KeyError: lost", 1, std::nullopt, error}));
  EXPECT_EQ(judge(program, {{eager[0]}}).verdict, Verdict::Crash);
  EXPECT_EQ(judge(program, {.unsupported = "no sin"}).verdict, Verdict::Unsupported);
  EXPECT_EQ(judge(program, {raising, raising}).verdict, Verdict::Inconclusive);
  EXPECT_EQ(judge(program, {eager, eager}).verdict, Verdict::Pass);

  program.steps[1].raises = true;
  EXPECT_EQ(judge(program, {raising}).verdict, Verdict::Invalid);
  program.steps[1].raises = false;
  program.functions[0].body[2].op = "mm";
  EXPECT_EQ(judge(program, {eager}).failure->type, "RuntimeError");
}

TEST(Judge, ExpectsErrorsFromLiveCodeOnly) {
  for (const bool live : {true, false}) {
    Program program =
        single_call({input("x", Int64, {8, 0})},
                    {{{"a"}, "floor_divide", {x, x}}, {{"b"}, "neg", {x}}}, {live ? "a" : "b"});
    program.steps[0].raises = true;
    EXPECT_EQ(judge(program, {{{.raised = Failure{"ZeroDivisionError"}}}}).verdict, Verdict::Pass);
    const Judgement silent = judge(program, {{StepRecord{}}});
    EXPECT_EQ(silent.verdict, live ? Verdict::Mismatch : Verdict::Pass);
    if (live) EXPECT_EQ(silent.discrepancy->check, Check::LostError);
  }
}

TEST(Judge, ExpectsAnErrorForAnInputChangedBeforeBackward) {
  Program program = every_kind_of_observation();
  const Execution unchanged = run_reference(program);
  add_tensor(program, "other", vector_of(Float32, {0.0, 0.0}));
  program.steps.insert(program.steps.begin() + 1, {Mutate{"w", "other"}});
  program.steps[2].raises = true;
  Outcome silent{{unchanged[0], {}, unchanged[1]}};
  EXPECT_EQ(judge(program, silent).verdict, Verdict::Pass);
  silent.compiled[2].observations[0].values.data.set(0, 0.0);
  EXPECT_EQ(judge(program, silent).discrepancy->check, Check::LostError);
}

TEST(Judge, DoubtsAGradientFromDataThatTheCallOverwroteThroughAnAlias) {
  Program program = single_call({{"x", vector_of(Float32, {1.0}), true},
                                 input("w", Float32, {2.0}),
                                 input("a", Float32, {2.0})},
                                {{{"y"}, "kron", {x, w}}, {{}, "mul_", {a, literal(3)}}}, {"y"});
  find_named(program.tensors, "a")->storage = program.tensor("w").storage;
  add_backward(program, {vector_of(Float32, {1.0})});
  const auto claim = [&](double gradient) {
    return judge_edited(
        program, [&](Execution& run) { run[1].observations.at(0).values.data.set(0, gradient); });
  };
  EXPECT_EQ(claim(2).verdict, Verdict::Inconclusive);
  EXPECT_EQ(claim(3).verdict, Verdict::Mismatch);
}

TEST(Judge, DoubtsAGradientFromDataThatEagerDidNotSeeChange) {
  // kron saves its operands through a view with a version counter of its own.
  Program program =
      single_call({{"x", vector_of(Float32, {1.0}), true}, input("w", Float32, {2.0})},
                  {{{"y"}, "kron", {x, w}}}, {"y"});
  add_backward(program, {vector_of(Float32, {1.0})});
  add_tensor(program, "other", vector_of(Float32, {5.0}));
  program.steps.insert(program.steps.begin() + 1, {Mutate{"w", "other"}});
  const auto claim = [&](double gradient) {
    return judge_edited(
        program, [&](Execution& run) { run[2].observations.at(0).values.data.set(0, gradient); });
  };
  EXPECT_EQ(claim(2).verdict, Verdict::Inconclusive);
  EXPECT_EQ(claim(3).verdict, Verdict::Mismatch);
}

TEST(Judge, ForgivesAGradientInWhichEagerWrapsAnInteger) {
  const auto verdict = [](int factor, double gradient) {
    Program program =
        single_call({{"x", vector_of(Float32, {1.0}), true}, input("w", UInt8, {115})},
                    {{{"y"}, "addcmul", {w, x, w}, {{"value", literal(factor)}}}}, {"y"});
    add_backward(program, {vector_of(Float32, {1.0})});
    const auto edit = [&](Execution& run) { run[1].observations[0].values.data.set(0, gradient); };
    return judge_edited(program, edit).verdict;
  };
  EXPECT_EQ(verdict(128, 115 * 128), Verdict::Inconclusive);
  EXPECT_EQ(verdict(2, 231), Verdict::Mismatch);
}

TEST(Judge, ForgivesAGradientThatCancelsOnlyInEager) {
  Program program = single_call({{"x", vector_of(Float64, {3.0}), true}},
                                {{{"a"}, "full_like", {x, literal(1.4)}, {{"dtype", {Float32}}}},
                                 {{"b"}, "mul", {a, x}},
                                 {{"y"}, "div", {x, b}}},
                                {"y"});
  add_backward(program, {vector_of(Float64, {1.0})});
  const auto claim = [&](double gradient) {
    return judge_edited(
        program, [&](Execution& run) { run[1].observations[0].values.data.set(0, gradient); });
  };
  EXPECT_EQ(claim(4e-9).verdict, Verdict::Pass);
  EXPECT_EQ(claim(1e-6).verdict, Verdict::Mismatch);
}

/// The verdict on a compiler that sits on eager and gives just its results.
Judgement judge_formulas(const Block& body, DType dtype, const std::vector<Scalar>& values) {
  Program program =
      single_call({{"x", vector_of(dtype, values), true}, input("w", Int64, {0})}, body, {"y"});
  add_backward(program, {vector_of(dtype, std::vector<Scalar>(values.size(), 1.0))});
  const Execution eager = run_reference(program);
  return judge(program, {.compiled = eager, .shares_gradient_formulas = true});
}

TEST(FiniteDifferences, RefuteAWrongFormula) {
  // In libtorch 2.14.1 the backward of index_add does not conjugate alpha.
  const Block body = {{{"a"}, "zeros_like", {x}},
                      {{"y"}, "index_add", {a, literal(0), w, x}, {{"alpha", literal(2i)}}}};
  const Judgement judgement = judge_formulas(body, Complex64, {1.0 + 1i});
  ASSERT_EQ(judgement.verdict, Verdict::Mismatch);
  const WrongElement& element = judgement.discrepancy->elements.at(0);
  EXPECT_EQ(element.eager, Scalar(2i));
  EXPECT_LT(std::abs(element.precise.to_complex() + 2i), 1e-6);

  Program program = single_call(
      {{"x", vector_of(Complex64, {1.0 + 1i}), true}, input("w", Int64, {0})}, body, {"y"});
  add_backward(program, {vector_of(Complex64, {1.0})});
  const Judgement of_true_gradient =
      judge_edited(program, [](Execution& run) { run[1].observations[0].values.data.set(0, -2i); });
  EXPECT_EQ(of_true_gradient.verdict, Verdict::Inconclusive);
}

TEST(FiniteDifferences, LeaveKinksAndHiddenPathsAlone) {
  const Argument c = variable("c");
  const Block bodies[] = {
      {{{"a"}, "relu", {x}}, {{"b"}, "neg", {x}}, {{"c"}, "relu", {b}}, {{"y"}, "sub", {a, c}}},
      {{{"a"}, "detach", {x}}, {{"y"}, "add", {a, x}}},
      {{{"a"}, "add", {x, literal(1e30)}}, {{"y"}, "sub", {a, literal(1e30)}}},
      {{{"a"}, "floor", {x}}, {{"y"}, "add", {a, x}}},
      {{{"a"}, "sum", {x}}, {{"b"}, "item", {a}}, {{"y"}, "add", {x, b}}},
  };
  for (const Block& body : bodies) {
    const Judgement judgement = judge_formulas(body, Float32, {0.0, 1.5});
    EXPECT_EQ(judgement.verdict, Verdict::Pass) << body[0].op << ": " << judgement.detail;
  }
}

TEST(Judge, LeavesAShapeThatRoundingDecidesUnjudged) {
  for (const double value : {3.0, 4.0}) {
    const Program program = single_call(
        {input("x", Float32, {value})},
        {{{"a"}, "div", {x, literal(3)}}, {{"b"}, "gt", {a, literal(1)}}, {{"y"}, "nonzero", {b}}},
        {"y"});
    const Judgement judgement = judge_edited(program, [](Execution& run) {
      run[0].observations[0].values = {{2, 1}, Elements(Int64, std::int64_t{2})};
    });
    EXPECT_EQ(judgement.verdict, value == 3 ? Verdict::Inconclusive : Verdict::Mismatch);
  }
}

TEST(Reference, TracesCallsPastABackwardThatFails) {
  Program program = every_kind_of_observation();
  program.tensors.back().sizes = {1, 1, 1};
  program.steps.push_back({Call{"again", "fn", program.call("out").arguments}});
  const Trace trace = trace_reference(program);
  EXPECT_EQ(trace.failed_step, 1);
  EXPECT_THAT(trace.failure->message, HasSubstr("Mismatch in shape"));
  EXPECT_EQ(trace.calls.at("again").at("w").values, vector_of(Float32, {6.0, 8.0}));
  EXPECT_TRUE(trace.calls.at("again").at("y").requires_grad);
  EXPECT_EQ(run_reference(program).size(), 2);
}

}  // namespace
}  // namespace conformance
