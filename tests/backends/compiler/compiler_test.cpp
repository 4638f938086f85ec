#include "backends/compiler/compiler.h"

#include <cmath>
#include <numbers>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "backends/compiler/worker/eager_fallback.h"
#include "program/error.h"

namespace conformance::compiler {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Complex = std::complex<double>;

Array vector_of(const std::vector<Scalar>& values, DType dtype = DType::Float32) {
  return make_array({{std::ssize(values)}, {dtype, values}});
}

Array leaf(const std::vector<Scalar>& values, DType dtype = DType::Float32) {
  Array array = vector_of(values, dtype);
  array.requires_grad = true;
  return array;
}

Array ones(std::int64_t count) { return vector_of(std::vector<Scalar>(count, 1)); }

std::vector<double> numbers(const Datum& datum) {
  const Elements data = read_values(std::get<Array>(datum)).data;
  std::vector<double> values;
  values.reserve(data.size());
  for (std::int64_t index = 0; index < data.size(); ++index)
    values.push_back(data.get(index).to_double());
  return values;
}

Statement op(const std::string& result, const std::string& name,
             const std::vector<std::string>& operands) {
  Statement statement{.op = name};
  if (!result.empty()) statement.results = {result};
  for (const std::string& operand : operands) statement.arguments.push_back(variable(operand));
  return statement;
}

CompiledFunction compile(Block body, std::vector<std::string> returns, Options options = {}) {
  options.verify = true;
  return CompiledFunction({.body = std::move(body), .returns = std::move(returns)},
                          std::move(options));
}

TEST(Guards, ASizeBecomesSymbolicAfterOneRecompile) {
  CompiledFunction function = compile({op("y", "add", {"x", "x"}), op("z", "sum", {"y"})}, {"z"});
  for (const std::int64_t size : {3, 3, 5, 9, 100, 2}) {
    const Array x = ones(size);
    EXPECT_THAT(numbers(function({{"x", &x}}).outputs[0]), ElementsAre(2 * size));
    EXPECT_EQ(function.compilations(), size == 3 ? 1 : 2);
  }
}

TEST(Guards, SizesThatWereEqualMayDiffer) {
  CompiledFunction function = compile({op("y", "outer", {"a", "b"})}, {"y"}, {.dynamic = true});
  for (const auto& [rows, columns] : {std::pair(3, 3), {3, 4}, {5, 2}}) {
    const Array a = ones(rows);
    const Array b = ones(columns);
    EXPECT_THAT(std::get<Array>(function({{"a", &a}, {"b", &b}}).outputs[0]).sizes,
                ElementsAre(rows, columns));
  }
  EXPECT_EQ(function.compilations(), 2);
}

TEST(Guards, AScalarBecomesARunTimeValue) {
  CompiledFunction function = compile({op("y", "mul", {"x", "s"})}, {"y"});
  const Array x = vector_of({2});
  for (const double factor : {1.5, 2.5, -0.0, 7.0}) {
    EXPECT_THAT(numbers(function({{"x", &x}, {"s", factor}}).outputs[0]), ElementsAre(2 * factor));
  }
  EXPECT_EQ(function.compilations(), 2);
  EXPECT_EQ(std::get<Array>(function({{"x", &x}, {"s", Complex(0, 1)}}).outputs[0]).dtype,
            DType::Complex64);
}

TEST(Guards, ATensorIsReplacedWithoutRecompiling) {
  CompiledFunction function = compile({op("y", "abs", {"weight"})}, {"y"});
  for (const double scale : {1, 2}) {
    const Array weight = vector_of({Complex(3, 4) * scale}, DType::Complex64);
    EXPECT_THAT(numbers(function({{"weight", &weight}}).outputs[0]), ElementsAre(5 * scale));
  }
  EXPECT_EQ(function.compilations(), 1);
}

TEST(Mutation, SeesAnOverlapThatTheFirstCallLacked) {
  CompiledFunction function = compile({op("", "add_", {"a", "a"}), op("y", "clone", {"b"})}, {"y"});
  const Array apart = vector_of({1, 2, 3});
  const Array whole = vector_of({1, 2, 3});
  Array head = whole;
  Array tail = whole;
  head.sizes = tail.sizes = {2};
  tail.offset = 1;
  Array first = apart;
  first.sizes = {2};
  EXPECT_THAT(numbers(function({{"a", &first}, {"b", &tail}}).outputs[0]), ElementsAre(2, 3));
  EXPECT_THAT(numbers(function({{"a", &head}, {"b", &tail}}).outputs[0]), ElementsAre(4, 3));
  EXPECT_THAT(numbers(whole), ElementsAre(2, 4, 3));
}

TEST(Mutation, KeepsOnlyTheWritesBeforeAnError) {
  CompiledFunction function = compile(
      {op("", "add_", {"a", "a"}), op("q", "floor_divide", {"a", "b"}), op("", "neg_", {"a"})},
      {"q"});
  const Array a = vector_of({3}, DType::Int64);
  const Array two = vector_of({2}, DType::Int64);
  const Array zero = vector_of({0}, DType::Int64);
  EXPECT_THAT(numbers(function({{"a", &a}, {"b", &two}}).outputs[0]), ElementsAre(3));
  EXPECT_THAT([&] { function({{"a", &a}, {"b", &zero}}); },
              ThrowsMessage<ProgramError>(HasSubstr("floor_divide: ZeroDivisionError")));
  EXPECT_THAT(numbers(a), ElementsAre(-12));
}

TEST(Backward, RaisesOnlyIfEagerSavedWhatWasMutated) {
  const Array x = leaf({0});
  const Array one = ones(1);
  const CallResult keeps_result = compile({op("y", "exp", {"x"})}, {"y"})({{"x", &x}});
  const CallResult keeps_operand = compile({op("y", "sin", {"x"})}, {"y"})({{"x", &x}});
  const CallResult keeps_sum =
      compile({op("s", "add", {"x", "x"}), op("y", "sin", {"s"})}, {"y"})({{"x", &x}});
  copy_elements(vector_of({5}), x);
  EXPECT_THAT(numbers(keeps_result.backward({&one}).at(&x)), ElementsAre(1));
  EXPECT_THAT(numbers(keeps_sum.backward({&one}).at(&x)), ElementsAre(2));
  EXPECT_THROW(keeps_operand.backward({&one}), ProgramError);
}

TEST(Backward, AnOutputWithoutACotangentAddsNothing) {
  const Array x = leaf({0});
  const Array unused = leaf({1});
  const Array one = ones(1);
  const CallResult result =
      compile({op("y", "neg", {"x"}), op("r", "sqrt", {"x"}), op("z", "mul", {"r", "u"})},
              {"y", "z"})({{"x", &x}, {"u", &unused}});
  const InputGradients gradients = result.backward({&one, nullptr});
  EXPECT_THAT(numbers(gradients.at(&x)), ElementsAre(-1));
  EXPECT_FALSE(gradients.contains(&unused));
}

TEST(GraphBreak, CarriesGradientsAndSizesThatDependOnData) {
  const Block body{op("y", "mul", {"x", "x"}), op("chosen", "masked_select", {"y", "mask"}),
                   op("copy", "msort", {"chosen"}), op("z", "sum", {"copy"})};
  CompiledFunction function = compile(body, {"z"}, {.fallback = run_on_libtorch});
  const Array x = leaf({1, 2, 3});
  const Array one = make_array({{}, {DType::Float32, std::vector<Scalar>{1}}});
  for (const bool last : {true, false, true}) {
    const Array mask = vector_of({true, true, last}, DType::Bool);
    const CallResult result = function({{"x", &x}, {"mask", &mask}});
    EXPECT_EQ(result.fallbacks, 1);
    EXPECT_THAT(numbers(result.outputs[0]), ElementsAre(last ? 14 : 5));
    EXPECT_THAT(numbers(result.backward({&one}).at(&x)), ElementsAre(2, 4, last ? 6 : 0));
  }
  const Array mask = vector_of({true, true, true}, DType::Bool);
  EXPECT_THAT([&] { compile(body, {"z"})({{"x", &x}, {"mask", &mask}}); },
              ThrowsMessage<Unsupported>(HasSubstr("msort")));
}

TEST(Options, NarrowingComputesInSinglePrecision) {
  const Array x = vector_of({1}, DType::Float64);
  const auto third = [&](bool narrow) {
    const Datum y =
        compile({op("y", "div", {"x", "s"})}, {"y"}, {.narrow = narrow})({{"x", &x}, {"s", 3}})
            .outputs[0];
    EXPECT_EQ(std::get<Array>(y).dtype, DType::Float64);
    return numbers(y)[0];
  };
  EXPECT_EQ(third(false), 1.0 / 3);
  EXPECT_EQ(third(true), 1.0F / 3);
}

TEST(Options, BadValuesNameTheSwitch) {
  for (const Switches& bad : std::vector<Switches>{{{"fuse", "1"}},
                                                   {{"threads", "0"}},
                                                   {{"threads", "2x"}},
                                                   {{"plant", "tree"}},
                                                   {{"instructions", "mmx"}}}) {
    EXPECT_THAT([&] { apply_switches({}, bad); },
                ThrowsMessage<UserError>(HasSubstr(bad.begin()->first)));
  }
}

TEST(Options, EveryStageCanBePrinted) {
  const Array x = ones(4);
  for (const std::string_view stage : stages()) {
    std::string text;
    compile({op("y", "sqrt", {"x"})}, {"y"},
            {.emit = std::string(stage), .print = [&](std::string_view more) { text += more; }})(
        {{"x", &x}});
    EXPECT_THAT(text, HasSubstr(stage == "explain" ? "1 graph"
                                : stage == "plan"  ? "launch"
                                                   : "sqrt"))
        << stage;
  }
}

TEST(Arguments, AreCheckedBeforeTheyAreRead) {
  CompiledFunction function = compile({op("y", "neg", {"x"})}, {"y"});
  Array x = ones(4);
  x.offset = 1;
  EXPECT_THAT([&] { function({{"x", &x}}); },
              ThrowsMessage<UserError>(HasSubstr("x reaches past")));
  EXPECT_THAT([&] { function({}); }, ThrowsMessage<UserError>(HasSubstr("x has no value")));
}

TEST(ComplexLowering, KeepsRangeSmallArgumentsAndCuts) {
  struct Point {
    std::string op;
    Complex z;
    Complex expected;
  };
  using std::numbers::pi, std::numbers::sqrt2;
  for (const auto& [name, z, expected] :
       std::vector<Point>{{"abs", {1e20, 1e20}, sqrt2 * 1e20},
                          {"abs", 1e-25, 1e-25},
                          {"reciprocal", {1e20, 1e20}, {5e-21, -5e-21}},
                          {"log", 1e20, std::log(1e20)},
                          {"log", {-1, -0.0}, {0, -pi}},
                          {"sqrt", -4, {0, 2}},
                          {"sqrt", {-4, -0.0}, {0, -2}},
                          {"tanh", {50, 1}, 1},
                          {"log1p", 1e-10, 1e-10},
                          {"expm1", {0, 1e-10}, {0, 1e-10}},
                          {"asinh", -1e4, std::asinh(-1e4)},
                          {"acos", {2, -0.0}, {0, std::acosh(2)}},
                          {"exp", {89, 0.8}, std::exp(Complex(89, 0.8F))}}) {
    const Array input = vector_of({z}, DType::Complex64);
    const Datum y = compile({op("y", name, {"z"})}, {"y"})({{"z", &input}}).outputs[0];
    const Complex actual = read_values(std::get<Array>(y)).data.get(0).to_complex();
    EXPECT_LE(std::abs(actual - expected), 3e-7 * std::abs(expected))
        << name << z << " is " << actual;
  }
}

}  // namespace
}  // namespace conformance::compiler
