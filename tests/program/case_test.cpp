#include "program/json/case.h"

#include <limits>
#include <random>
#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "program/error.h"
#include "tests/support/programs.h"

namespace conformance {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Version 1 as it was first written, with every construct. It must stay readable.
constexpr std::string_view version_1 = R"({
  "format": "conformance-case",
  "version": 1,
  "storages": [
    {"name": "base", "dtype": "complex64", "values": [[0.1, "-0.0"], ["inf", 2.0], [3.0, 4.0]]},
    {"name": "ints", "dtype": "int8", "values": [-128, 127]}
  ],
  "tensors": [
    {"name": "z", "storage": "base", "dtype": "complex64", "sizes": [2], "requires_grad": true},
    {"name": "w", "storage": "base", "dtype": "complex64", "sizes": [2], "offset": 1, "conj": true},
    {"name": "y", "storage": "base", "dtype": "float32", "sizes": [2], "strides": [3], "neg": true}
  ],
  "state": [{"name": "weight", "kind": "buffer", "initial": "w"}],
  "functions": [{
    "name": "fn",
    "parameters": ["a", "s"],
    "body": [
      {"results": ["b"], "op": "mul", "args": ["a", {"complex": [0.5, -2]}], "spelling": "operator"},
      {"op": "add_", "args": ["b", "weight"], "kwargs": {"alpha": "s"}},
      {"results": ["c"], "op": "aten.sum.dim_IntList", "args": ["b", [0], true],
       "kwargs": {"dtype": {"dtype": "complex128"}}}
    ],
    "returns": ["b", "c"]
  }],
  "steps": [
    {"call": "fn", "args": ["z", {"float": 2}], "name": "out"},
    {"mutate": "w", "source": "y"},
    {"backward": "out", "cotangents": ["w", null], "raises": true},
    {"set_state": "weight", "value": "y"},
    {"set_grad_mode": false}
  ],
  "options": {"dynamic": true, "fullgraph": true, "switches": {"cpp_wrapper": "true"}}
})";

TEST(Case, ReadsVersionOne) {
  const Program program = parse_case(version_1);
  EXPECT_EQ(program.storage("base").data.get(0), Scalar(std::complex<double>(0.1F, -0.0)));
  EXPECT_EQ(program.call("out").arguments[1], literal(2.0));
  EXPECT_EQ(initial_values(program, program.tensor("w")).data.get(1), Scalar({3.0, -4.0}));
  EXPECT_EQ(initial_values(program, program.tensor("y")).data.get(1), Scalar(-2.0));
  EXPECT_TRUE(mutates(program.function("fn").body[1]));
  EXPECT_TRUE(program.steps[2].raises);
  EXPECT_EQ(parse_case(print_case(program)), program);
}

TEST(Case, ReadsTheSameFromOtherTools) {
  const std::pair<std::string_view, std::string_view> edits[] = {
      {R"("version": 1)", R"("version": 1.0)"},
      {R"("strides": [3])", R"("strides": [3.0])"},
      {R"("cpp_wrapper": "true")", R"("cpp_wrapper": "True")"}};
  for (const auto& [from, to] : edits) {
    std::string text(version_1);
    text.replace(text.find(from), from.size(), to);
    EXPECT_EQ(parse_case(text), parse_case(version_1)) << to;
  }
}

TEST(Case, KeepsEveryBitOfRandomData) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 50; ++round) {
    for (const DType dtype : all_dtypes) {
      Elements data(dtype, std::int64_t{24});
      for (std::byte& byte : data.bytes()) byte = std::byte(random());
      const Argument factor = literal(std::bit_cast<double>(random()));
      const Program program = testing::single_call(
          {{"x", {{4, 6}, data}}}, {{{"y"}, "mul", {variable("x"), factor}}}, {"y"});
      ASSERT_EQ(parse_case(print_case(program)), program) << name_of(dtype);
    }
  }
}

TEST(Case, KeepsLiteralsExact) {
  using Limits = std::numeric_limits<double>;
  for (const Scalar& value : std::vector<Scalar>{
           true, 1, 1.0, -0.0, Limits::quiet_NaN(), -Limits::infinity(), Limits::denorm_min(),
           std::numeric_limits<std::int64_t>::min(), std::complex(-0.0, Limits::infinity())}) {
    const Program program =
        testing::single_call({}, {{{"y"}, "full", {integer_list({2}), literal(value)}}}, {"y"});
    EXPECT_EQ(parse_case(print_case(program)), program);
  }
  EXPECT_NE(Scalar(0.0), Scalar(-0.0));
  EXPECT_NE(Scalar(1), Scalar(1.0));
}

TEST(Case, NamesThePlaceAndCauseOfBadInput) {
  const struct {
    std::string_view from, to, message;
  } edits[] = {
      {R"("version": 1)", R"("version": 3)", "needs a newer release"},
      {R"("conj")", R"("cnoj")", "tensors[1]: unknown key 'cnoj'"},
      {R"("conj": true)", R"("conj": true, "conj": false)", "'conj' appears twice"},
      {R"("offset": 1)", R"("offset": 1.5)", "expected an integer, found 1.5"},
      {"127", "128", "storages[1].values[1]: out of range for int8"},
      {"3.0", "1e39", "storages[0].values[2]: out of range for complex64"},
      {R"("offset": 1)", R"("offset": 2)", "tensor 'w': the view needs 4 elements"},
      {R"("sizes": [2])", R"("sizes": [4294967296, 4294967296])", "tensors[0].sizes: more than"},
      {R"("mul")", R"("mull")", "function 'fn', statement 0: unknown operator 'mull'"},
      {R"(["b", "weight"])", R"(["c", "weight"])", "statement 1: 'c' is not defined here"},
      {R"(["w", null])", R"(["w"])", "step 2: 1 cotangents for 2 outputs"},
      {R"("name": "out")", R"("name": "import os")", "cannot be used as a name"},
      {R"("name": "out")", R"("name": "__out")", "cannot be used as a name"},
      {R"("name": "out")", R"("name": "Model")", "cannot be used as a name"},
      {R"({"float": 2})", "18446744073709551616", "must fit in 64 signed bits"},
      {R"("complex128")", R"("complex256")", "'complex256' is not one of bool"},
  };
  for (const auto& edit : edits) {
    std::string text(version_1);
    text.replace(text.find(edit.from), edit.from.size(), edit.to);
    EXPECT_THAT([&] { parse_case(text); }, ThrowsMessage<UserError>(HasSubstr(edit.message)));
  }
  EXPECT_THAT([] { parse_case(version_1.substr(0, 200)); },
              ThrowsMessage<UserError>(HasSubstr("line 6")));
  EXPECT_THAT([] { parse_case(std::string(100000, '[')); },
              ThrowsMessage<UserError>(HasSubstr("nested deeper")));
}

constexpr std::string_view version_2 = R"({
  "format": "conformance-case", "version": 2,
  "storages": [{"name": "data", "dtype": "float32",
                "spread": {"count": 50000, "seed": 7, "low": -2, "high": 2}}],
  "tensors": [{"name": "x", "storage": "data", "dtype": "float32", "sizes": [250, 200]}],
  "state": [{"name": "s", "kind": "submodule", "initial": 2}],
  "functions": [{"name": "fn", "parameters": ["x"], "returns": ["y"],
                 "body": [{"results": ["y"], "op": "mul", "args": ["x", "s"]}]}],
  "steps": [{"call": "fn", "args": ["x"], "name": "out"}]
})";

TEST(Case, ASpreadGivesDistinctNumbersAndIsStoredAsItsRecipeWhileItHolds) {
  Program program = parse_case(version_2);
  Elements& data = program.storages[0].data;
  std::set<double> numbers;
  for (std::int64_t index = 0; index < data.size(); ++index) {
    numbers.insert(data.get(index).to_double());
  }
  EXPECT_EQ(numbers.size(), 50000);
  EXPECT_NEAR(*numbers.begin(), -2, 0.001);
  EXPECT_NEAR(*numbers.rbegin(), 2, 0.001);
  EXPECT_LT(print_case(program).size(), 1000);
  EXPECT_THAT(print_case(program), HasSubstr(R"("version": 2)"));
  EXPECT_EQ(parse_case(print_case(program)), program);

  data.set(49999, 5.0);
  EXPECT_EQ(parse_case(print_case(program)).storages[0].data, data);
  EXPECT_THAT(print_case(parse_case(version_1)), HasSubstr(R"("version": 1)"));
}

TEST(Case, NamesWhatIsWrongWithASpread) {
  const struct {
    std::string_view from, to, message;
  } edits[] = {
      {"50000", "67108865", "spread.count: expected 0 to 67108864"},
      {"7,", "-1,", "spread.seed: expected 0 to"},
      {"-2", "2", "expected 'low' below 'high'"},
      {"-2", "-1e30", "expected 'low' below 'high'"},
      {R"("spread")", R"("values": [], "spread")", "unknown key 'values'"},
  };
  for (const auto& edit : edits) {
    std::string text(version_2);
    text.replace(text.find(edit.from), edit.from.size(), edit.to);
    EXPECT_THAT([&] { parse_case(text); }, ThrowsMessage<UserError>(HasSubstr(edit.message)));
  }
}

TEST(Case, DamagedTextIsRefusedOrReadsAsAStableProgram) {
  std::mt19937_64 random(2);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string text(version_1);
    text[random() % text.size()] = text[random() % text.size()];
    try {
      const Program program = parse_case(text);
      EXPECT_EQ(parse_case(print_case(program)), program);
    } catch (const UserError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace conformance
