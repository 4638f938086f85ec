#include "generators/generator.h"

#include <map>
#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "generators/choices.h"
#include "generators/profile.h"
#include "generators/statistics/statistics.h"
#include "oracles/eager_evaluator.h"
#include "oracles/reference.h"
#include "program/files.h"
#include "program/flow/combinator.h"
#include "program/flow/construct.h"
#include "program/json/case.h"
#include "program/validate.h"

namespace conformance {
namespace {

using ::testing::HasSubstr;

struct Sample {
  std::vector<Program> programs;
  std::vector<Trace> traces;
  Statistics statistics;
};

/// The first cases of seed 1, which must all be valid and all be checked.
Sample sample(const GeneratorSettings& settings, int count) {
  const auto evaluator = make_eager_evaluator();
  Generator generator(settings, *evaluator);
  Sample sample;
  for (int index = 0; index < count; ++index) {
    const Program& program = sample.programs.emplace_back(generator.generate(1, index));
    EXPECT_NO_THROW(validate(program)) << print_case(program);
    const Trace& trace = sample.traces.emplace_back(trace_reference(program));
    const EnumSet<Feature> features = features_of(program, trace);
    EXPECT_TRUE(features.contains(Feature::Valid)) << print_case(program);
    EXPECT_TRUE(features.contains(Feature::AllChecked)) << print_case(program);
    sample.statistics.add(program, trace);
  }
  return sample;
}

const Sample& default_sample() {
  static const Sample drawn = sample({}, 4000);
  return drawn;
}

std::vector<Statement> statements_of(const Sample& sample) {
  Block all;
  for (const Program& program : sample.programs) {
    for (const Statement* statement : operators_in(program.functions.front().body))
      all.push_back(*statement);
  }
  return all;
}

TEST(Generator, TheFrontendProfileHasEveryConstructAndIdiom) {
  std::set<std::string> ops;
  std::set<Idiom> idioms;
  for (const Program& program : sample({.profile = "frontend"}, 1200).programs) {
    EXPECT_EQ(parse_case(print_case(program)), program);
    for (const Statement* statement : statements_in(program.functions.front().body)) {
      ops.insert(statement->op);
      idioms.insert(statement->idiom);
    }
  }
  for (const ConstructRow& row : constructs()) {
    if (row.construct == Construct::Combine) continue;
    EXPECT_EQ(ops.contains("py." + std::string(row.name)), row.name != "checkpoint") << row.name;
  }
  EXPECT_EQ(idioms.size(), enum_names(Idiom{}).size());
}

TEST(Generator, TheDefaultMixHasEveryCombinatorWithin2000Cases) {
  std::set<std::string> constructs;
  for (const Program& program : std::span(default_sample().programs).first(2000)) {
    const Function& function = program.functions.front();
    constructs.merge(constructs_in(function));
    if (combinators_in(function).empty()) continue;
    EXPECT_EQ(parse_case(print_case(program)), program);
  }
  EXPECT_THAT(constructs, ::testing::IsSupersetOf(enum_names(Combinator{})));
  EXPECT_THAT(constructs, ::testing::Contains("checkpoint"));
}

TEST(Generator, TheDefaultMixHasWhatSurroundsACallWithin2000Cases) {
  std::set<std::string> seen;
  for (const Program& program : std::span(default_sample().programs).first(2000)) {
    const Block& body = program.functions.front().body;
    for (const auto& [name, value] : program.options.switches) {
      if (name == "modes_around_calls") {
        ASSERT_EQ(body.size(), 1);
        seen.insert(body.front().op);
      } else if (name.starts_with("mark_")) {
        EXPECT_NE(find_named(program.tensors, name.substr(name.find('.') + 1)), nullptr);
        seen.insert(name.substr(0, name.find('.')));
      } else {
        seen.insert(name == "mode" ? value : name);
      }
    }
    for (const State& state : program.state) seen.emplace(name_of(state.kind));
    if (std::ranges::any_of(program.storages, is_spread)) seen.insert("a large tensor");
  }
  EXPECT_THAT(
      seen, ::testing::IsSupersetOf({"mark_dynamic", "mark_static", "mark_unbacked", "py.autocast",
                                     "py.inference_mode", "max-autotune", "restart_between_calls",
                                     "second_process", "transforms_around_calls", "threads",
                                     "class_attribute", "submodule", "a large tensor"}));
}

TEST(Generator, AFunctionOfMillionsOfElementsIsCalledOnce) {
  const auto evaluator = make_eager_evaluator();
  Generator generator({.profile = "scale"}, *evaluator);
  int huge = 0;
  for (int index = 0; index < 30; ++index) {
    const Program program = generator.generate(1, index);
    if (element_count(program.tensors.front().sizes) < 1'000'000) continue;
    ++huge;
    const auto is_call = [](const Step& step) { return step.as<Call>() != nullptr; };
    EXPECT_EQ(std::ranges::count_if(program.steps, is_call), 1) << index;
  }
  EXPECT_GT(huge, 0);
}

TEST(Generator, ACaseDependsOnItsSeedAndIndexAlone) {
  const auto evaluator = make_eager_evaluator();
  Generator generator({}, *evaluator);
  for (int index = 300; index-- > 0;) {
    ASSERT_EQ(generator.generate(1, index), default_sample().programs[index]) << index;
  }
  EXPECT_NE(generator.generate(2, 0), generator.generate(1, 0));
  EXPECT_NE(generator.generate(2, 0), generator.generate(1, 1));
}

TEST(Generator, TheDefaultMixKeepsItsBias) {
  const Statistics& statistics = default_sample().statistics;
  EXPECT_GE(statistics.share(Feature::ComplexValue), 0.6);
  EXPECT_GE(statistics.share(Feature::ScalarLiteral), 0.6);
  EXPECT_GE(statistics.share(Feature::ComplexLiteral), 0.3);
  EXPECT_GE(statistics.share(Feature::Backward), 0.5);
  EXPECT_LE(statistics.share(Feature::ExpectedError), 0.05);
  for (std::size_t index = 0; index < enum_names(Feature{}).size(); ++index) {
    EXPECT_GE(statistics.share(Feature(index)), 0.02) << name_of(Feature(index));
  }
  EXPECT_THAT(statistics.text(), HasSubstr("100.0%  valid"));
}

TEST(Generator, EachProfileRaisesWhatItIsNamedFor) {
  const std::map<std::string, Feature> purposes = {
      {"backward", Feature::Backward},      {"complex", Feature::ComplexValue},
      {"dynamic", Feature::RepeatedCalls},  {"errors", Feature::ExpectedError},
      {"fusion", Feature::State},           {"layouts", Feature::UnusualLayout},
      {"literals", Feature::ScalarLiteral}, {"mutation", Feature::Mutation},
      {"special", Feature::SpecialValues}};
  for (const std::string& profile : shipped_profiles()) {
    const Statistics statistics = sample({.profile = profile}, 200).statistics;
    if (!purposes.contains(profile)) continue;
    const Feature feature = purposes.at(profile);
    EXPECT_GT(statistics.share(feature), default_sample().statistics.share(feature)) << profile;
  }
}

TEST(Generator, TheCoreProfileKeepsToItsOperatorsAndWritesNothing) {
  const Statistics statistics = sample({.profile = "core"}, 500).statistics;
  const auto is_used = [&](const Operator& op) { return statistics.uses(op.name) > 0; };
  EXPECT_EQ(std::ranges::count_if(catalogue(), is_used), 53);
  EXPECT_EQ(statistics.share(Feature::Mutation), 0);
  EXPECT_EQ(statistics.share(Feature::OverlappingInputs), 0);
}

TEST(Generator, EveryRowIsGeneratedInEachOfItsForms) {
  EXPECT_GE(catalogue().size(), 300);
  const std::string profile = ::testing::TempDir() + "every_form.toml";
  write_file(profile,
             "statements = [2]\ndtypes = ['float32', 'int32', 'complex64']\n"
             "[chances]\nin_place = 0.4\nout = 0.6\nkeyword = 0.5\nsample = 0\nbackward = 0.2\n");
  for (const Operator& op : catalogue()) {
    if (op.family == Family::Sampled) continue;
    const std::string name(op.name);
    std::set<std::string> seen;
    for (const Statement& statement : statements_of(sample({profile, {name}}, 25))) {
      ASSERT_EQ(find_operator(statement.op), &op);
      seen.insert(statement.op);
      for (const Keyword& keyword : statement.keywords) seen.insert(keyword.name);
    }
    EXPECT_TRUE(seen.contains(name)) << name;
    EXPECT_EQ(seen.contains(name + "_"), op.has(Trait::InPlace)) << name;
    EXPECT_EQ(seen.contains("out"), op.has(Trait::Out)) << name;
    for (const Option& option : op.options()) {
      EXPECT_TRUE(option.name.empty() || seen.contains(std::string(option.name)))
          << name << ": " << option.name;
    }
  }
}

TEST(Generator, FlagsChooseAndExcludeOperatorsAndDTypes) {
  const Sample drawn = sample({.operators = {"@elementary", "abs", "mul", "to", "eq"},
                               .excluded_operators = {"sin"},
                               .dtypes = {"@complex", "int8"},
                               .excluded_dtypes = {"float64", "complex32", "bool"}},
                              300);
  for (const Statement& statement : statements_of(drawn)) {
    const Operator& op = *find_operator(statement.op);
    EXPECT_NE(op.name, "sin");
    if (op.group == Group::Elementary) continue;
    EXPECT_THAT(op.name, ::testing::AnyOf("abs", "mul", "to", "eq"));
  }
  std::set<DType> dtypes;
  for (const Trace& trace : drawn.traces) {
    for (const auto& [name, value] : trace.calls.at("out")) {
      if (!value.scalar) dtypes.insert(value.values.dtype());
    }
  }
  // float32 is what abs makes of complex64.
  EXPECT_EQ(dtypes, (std::set{DType::Int8, DType::Float32, DType::Complex64, DType::Complex128}));
}

TEST(Generator, FullgraphIsAskedOnlyOfProgramsThatCannotBreakTheGraph) {
  std::set<std::string> switches;
  for (const Program& program : default_sample().programs) {
    for (const auto& [name, value] : program.options.switches) switches.insert(name);
    if (!program.options.fullgraph) continue;
    for (const Statement& statement : program.functions.front().body) {
      EXPECT_THAT(statement.op,
                  ::testing::Not(::testing::AnyOf("item", "nonzero", "masked_select")));
    }
  }
  EXPECT_THAT(switches,
              ::testing::IsSupersetOf({"enable_complex_wrapper", "cpp_wrapper", "freezing",
                                       "cpp.simdlen", "activation_memory_budget"}));
}

/// Answers as a fuzzer's input does: from a few bytes, and then with zeros for ever.
class ShortChoices final : public Choices {
 public:
  ShortChoices(std::uint64_t seed, int length) : source_(seed), left_(length) {}
  std::uint64_t below(std::uint64_t count) override {
    return left_-- > 0 ? source_.below(count) : 0;
  }

 private:
  SeededChoices source_;
  std::int64_t left_;
};

TEST(Generator, ChoicesThatRunOutStillEndInAValidProgram) {
  const auto evaluator = make_eager_evaluator();
  Generator generator({}, *evaluator);
  for (int length = 0; length < 400; length += 3) {
    ShortChoices choices(length, length);
    const Program program = generator.generate(choices);
    EXPECT_NO_THROW(validate(program));
    EXPECT_FALSE(trace_reference(program).failed_step) << print_case(program);
  }
}

}  // namespace
}  // namespace conformance
