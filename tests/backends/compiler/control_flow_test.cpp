#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "backends/compiler/compiler.h"
#include "backends/compiler/worker/eager_fallback.h"
#include "corpus/notation/notation.h"
#include "program/error.h"

namespace conformance::compiler {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

Function function_of(const std::string& text) {
  return read_notation(text + "\nfn(random(float32, 2))", 0).functions[0];
}

Array filled(double value, std::int64_t count = 2) {
  return make_array({{count}, {DType::Float32, std::vector<Scalar>(count, value)}});
}

double first_of(const Datum& datum) {
  return read_values(std::get<Array>(datum)).data.get(0).to_double();
}

/// Counts the graphs that are compiled and those that are run.
struct Meter {
  int compiled = 0;
  int runs = 0;

  Options options() {
    struct Counted : Executable {
      std::unique_ptr<Executable> inner;
      int* runs = nullptr;

      void run(std::span<const void* const> inputs, std::span<void* const> outputs,
               std::span<const std::int64_t> symbols) const override {
        ++*runs;
        inner->run(inputs, outputs, symbols);
      }
    };
    return {.code_generator = [this](const auto&... arguments) {
      auto counted = std::make_unique<Counted>();
      counted->inner = generate_for_cpu(arguments...);
      counted->runs = &runs;
      ++compiled;
      return counted;
    }};
  }
};

const std::string branch_on_data = R"(
def fn(x):
    y = x * 3
    if x.sum() > 0:
        y = y * y
    else:
        y = y - 1
    return y)";

TEST(ControlFlow, WhatIsConstantFoldsIntoOneGraph) {
  Meter meter;
  Options options = meter.options();
  options.fullgraph = true;
  CompiledFunction function(function_of(R"(
def fn(x):
    def twice(y, k=2):
        return y * k
    for i in range(x.size(0) + 1):
        if x.is_complex() or i == 1:
            continue
        x = twice(x) + i
    return x)"),
                            options);
  const Array x = filled(1);
  EXPECT_EQ(first_of(function({{"x", &x}}).outputs[0]), 6);
  EXPECT_EQ(meter.runs, 1);
}

TEST(ControlFlow, ABranchOnDataResumesWithoutRepeatingWork) {
  Meter meter;
  CompiledFunction function(function_of(branch_on_data), meter.options());
  for (const double value : {1, -1, 2, -2, 3}) {
    const Array x = filled(value);
    meter.runs = 0;
    EXPECT_EQ(first_of(function({{"x", &x}}).outputs[0]),
              value > 0 ? 9 * value * value : (3 * value) - 1);
    // Tracing the second path runs the first graph once more.
    EXPECT_EQ(meter.runs, value == -1 ? 3 : 2);
  }
  EXPECT_EQ(function.compilations(), 2);
  EXPECT_EQ(meter.compiled, 3);
}

TEST(ControlFlow, GradientsCrossABreak) {
  CompiledFunction function(function_of(branch_on_data));
  for (const double value : {2, -2, 1}) {
    Array x = filled(value);
    x.requires_grad = true;
    const Array cotangent = filled(1);
    EXPECT_EQ(first_of(function({{"x", &x}}).backward({&cotangent}).at(&x)),
              value > 0 ? 18 * value : 3);
  }
}

const std::string halving = R"(
def fn(x):
    while True:
        x = x * 0.5
        if x.sum() < 2:
            break
    return x)";

TEST(ControlFlow, IterationsShareAGraph) {
  Meter meter;
  const Array x = filled(1 << 20);
  EXPECT_EQ(
      first_of(CompiledFunction(function_of(halving), meter.options())({{"x", &x}}).outputs[0]),
      0.5);
  EXPECT_GE(meter.runs, 21);
  EXPECT_LE(meter.compiled, 4);
}

TEST(ControlFlow, CallsPastTheLimitAreInterpreted) {
  CompiledFunction function(function_of(halving), {.recompile_limit = 2});
  for (const int power : {1, 2, 3, 4, 1}) {
    const Array x = filled(1 << power);
    const CallResult result = function({{"x", &x}});
    EXPECT_EQ(first_of(result.outputs[0]), 0.5);
    EXPECT_EQ(result.fallbacks, power > 2 ? 1 : 0);
  }
  EXPECT_EQ(function.compilations(), 2);
}

TEST(ControlFlow, FullgraphNamesTheStatementAndTheReason) {
  const Array x = filled(1);
  for (const auto& [text, statement, reason] : std::vector<std::array<std::string, 3>>{
           {branch_on_data, "if(t1)", "a tensor's data"},
           {"def fn(x):\n  graph_break()\n  return -x", "graph_break()", "asks for it"},
           {"def fn(x):\n  s = x.sum().item()\n  return x * s", "s = item(t)", "only running"}}) {
    CompiledFunction function(function_of(text), {.fullgraph = true, .fallback = run_on_libtorch});
    EXPECT_THAT([&] { function({{"x", &x}}); },
                ThrowsMessage<NotOneGraph>(AllOf(HasSubstr(statement), HasSubstr(reason))));
  }
}

TEST(ControlFlow, ExplainListsGraphsBreaksAndGuards) {
  std::string text;
  const Array x = filled(1);
  CompiledFunction(
      function_of(branch_on_data),
      {.emit = "explain", .print = [&](std::string_view more) { text += more; }})({{"x", &x}});
  EXPECT_THAT(text, AllOf(HasSubstr("forward: 2 graphs, 1 break, 0 fallbacks, 4 guards"),
                          HasSubstr("break    at if(t1): it depends on a tensor's data"),
                          HasSubstr("guard    grad mode is on")));
}

TEST(ControlFlow, SideEffectsAreReturned) {
  CompiledFunction function(function_of(R"(
count = global(0)
def fn(x):
    count += 2
    set_grad_enabled(False)
    return x * count)"));
  const Array x = filled(1);
  for (const int count : {1, 5, 9}) {
    const CallResult result = function({{"x", &x}, {"count", Scalar(count)}});
    EXPECT_EQ(result.state.at("count"), Scalar(count + 2));
    EXPECT_FALSE(result.grad_enabled);
  }
  EXPECT_EQ(function.compilations(), 2);
}

TEST(ControlFlow, AMalformedFunctionIsRefused) {
  EXPECT_THAT([] { CompiledFunction({.body = {{.op = "py.if"}}}); },
              ThrowsMessage<UserError>(HasSubstr("py.if cannot have 0 arguments")));
}

}  // namespace
}  // namespace conformance::compiler
