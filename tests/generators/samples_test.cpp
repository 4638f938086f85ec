#include "generators/samples/samples.h"

#include <set>
#include <sstream>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "generators/body/options.h"
#include "generators/generator.h"
#include "generators/profile.h"
#include "oracles/eager_evaluator.h"
#include "oracles/reference.h"
#include "program/error.h"
#include "program/files.h"
#include "program/installation.h"
#include "program/json/case.h"
#include "program/running_statistics.h"
#include "program/validate.h"

namespace conformance {
namespace {

using ::testing::ContainsRegex;
using ::testing::IsSupersetOf;

std::vector<Program> generate(const GeneratorSettings& settings, int count) {
  const auto evaluator = make_eager_evaluator();
  Generator generator(settings, *evaluator);
  std::vector<Program> programs;
  for (int index = 0; index < count; ++index) programs.push_back(generator.generate(1, index));
  return programs;
}

const Block& body_of(const Program& program) { return program.functions.front().body; }

TEST(Samples, ReachNearlyAllOfOpInfo) {
  std::istringstream table(read_file(installed_data("recorded/opinfo.tsv")));
  int reached = 0;
  for (std::string line; std::getline(table, line);) {
    const std::vector<std::string_view> fields = split(line, '\t');
    if (fields.at(2) == "missing") {
      if (fields[1] == "complex") EXPECT_THAT(line, ContainsRegex("sparse tensors|only.*CUDA"));
      continue;
    }
    ++reached;
    for (const std::string_view name : split(fields.at(3), ' ')) {
      EXPECT_FALSE(samples::samples_of(*operators_named(name).at(0)).empty()) << line;
    }
  }
  EXPECT_GE(reached, 620);
}

TEST(Samples, EveryDerivedRowAndCompositionGivesValidPrograms) {
  const std::string profile = ::testing::TempDir() + "one_sample.toml";
  write_file(profile, "statements = [1]\n[chances]\nspecial_values = 0.2\n");
  for (const Operator* op : operators_named("@all")) {
    if (op->family != Family::Sampled) continue;
    SCOPED_TRACE(op->name);
    std::vector<Program> programs;
    EXPECT_NO_THROW(programs = generate({profile, {std::string(op->name)}}, 2));
    for (const Program& program : programs) {
      EXPECT_NO_THROW(validate(program)) << print_case(program);
      EXPECT_FALSE(trace_reference(program).failed_step) << print_case(program);
    }
  }
}

TEST(Samples, AreVariedAndTakeOtherResults) {
  std::set<std::string> keywords;
  std::set<Shape> shapes;
  std::set<DType> dtypes;
  int fed = 0;
  for (const Program& program : generate({"opinfo", {"avg_pool3d", "sin"}}, 150)) {
    for (const Tensor& tensor : program.tensors) {
      if (tensor.sizes.size() > 3) shapes.insert(tensor.sizes);
      if (tensor.sizes.size() > 3) dtypes.insert(tensor.dtype);
    }
    for (const Statement& statement : body_of(program)) {
      if (statement.op != "avg_pool3d") continue;
      for (const Keyword& keyword : statement.keywords) keywords.insert(keyword.name);
      fed += std::ranges::count(program.functions[0].parameters, operands(statement)[0]) == 0;
    }
  }
  EXPECT_THAT(keywords, IsSupersetOf({"stride", "padding", "ceil_mode", "count_include_pad",
                                      "divisor_override"}));
  EXPECT_THAT(dtypes, IsSupersetOf({DType::Float32, DType::Float64, DType::Int64}));
  EXPECT_GT(shapes.size(), 10 * samples::samples_of(*find_operator("avg_pool3d")).size());
  EXPECT_GT(fed, 30);
}

TEST(Samples, APatternComesWholeAndAsNearMisses) {
  int whole = 0;
  int missed = 0;
  for (const Program& program : generate({"layers", {"sfdp_pattern_1"}}, 150)) {
    for (const Statement& statement : body_of(program)) {
      if (statement.op == "softmax") ++(statement.arguments[1] == literal(-1) ? whole : missed);
    }
  }
  EXPECT_GT(missed, 0);
  EXPECT_GT(whole, missed);
}

TEST(Samples, BatchNormRunsInTrainingAndInEvaluation) {
  std::set<bool> updates;
  for (const Program& program : generate({"layers", {"nn.BatchNorm2d"}}, 30)) {
    for (const Statement& statement : body_of(program)) {
      if (statement.op != "batch_norm" || statement.arguments[3].as<None>()) continue;
      updates.insert(!updated_statistics(statement).empty());
    }
  }
  EXPECT_EQ(updates, (std::set{false, true}));
}

TEST(Samples, AnUnsafeSplitMeetsWritesAndGradientsButNeverBoth) {
  std::set<std::pair<bool, bool>> seen;
  for (const Program& program : generate({"mutation", {"unsafe_chunk", "mul"}}, 150)) {
    const auto splits = [](const Statement* statement) { return statement->op == "unsafe_chunk"; };
    if (std::ranges::none_of(operators_in(body_of(program)), splits)) continue;
    seen.emplace(std::ranges::any_of(body_of(program), mutates),
                 std::ranges::any_of(program.tensors, &Tensor::requires_grad));
  }
  EXPECT_THAT(seen, IsSupersetOf({std::pair{true, false}, std::pair{false, true}}));
  EXPECT_FALSE(seen.contains({true, true}));
}

TEST(Samples, ACompositionIsExcludedWithAnyOfItsParts) {
  EXPECT_NO_THROW(generate({.operators = {"tanhshrink"}, .excluded_operators = {"sin"}}, 1));
  EXPECT_THROW(generate({.operators = {"tanhshrink"}, .excluded_operators = {"tanh"}}, 1),
               UserError);
}

TEST(Samples, RandomAndUninitialisedResultsLeaveACaseToItsSeed) {
  const GeneratorSettings settings{"opinfo", {"@random", "empty", "log", "nonzero"}};
  const auto evaluator = make_eager_evaluator();
  Generator generator(settings, *evaluator);
  const std::vector<Program> programs = generate(settings, 100);
  for (int index = 100; index-- > 0;) ASSERT_EQ(generator.generate(1, index), programs[index]);
}

}  // namespace
}  // namespace conformance
