#include <limits>
#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "generators/evaluation/frame.h"
#include "generators/generator.h"
#include "generators/inputs/recipe.h"
#include "generators/statistics/features.h"
#include "oracles/eager_evaluator.h"
#include "oracles/reference.h"
#include "program/error.h"
#include "program/files.h"
#include "tests/support/programs.h"

namespace conformance {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using testing::vector_of;

TEST(Profile, NamesThePlaceAndCauseOfBadInput) {
  const std::string path = ::testing::TempDir() + "mine.toml";
  const std::pair<std::string_view, std::string_view> files[] = {
      {"operators = [", "mine.toml:1: "},
      {"\noperatros = ['add']", "mine.toml:2: unknown key 'operatros'"},
      {"operators = ['add', 'mull']", "mine.toml:1: there is no operator 'mull'"},
      {"operators = ['add_']", "'add_' is a form of the operator 'add'"},
      {"operators = ['@views']", "'views' is not a group of operators; there are arithmetic"},
      {"operators = []", "expected a list that is not empty"},
      {"operators = [{ of = ['add'] }]", "'weight' is missing"},
      {"operators = [{ weight = 0, of = ['add'] }]", "every weight is 0"},
      {"dtypes = [3]", "expected a string"},
      {"dtypes = ['complex256']", "'complex256' is not a dtype"},
      {"statements = [0]", "a whole number from 1 to 2000"},
      {"[chances]\nliteral = 1.5", "mine.toml:2: expected a number from 0 to 1"},
      {"[chances]\nliteral = nan", "expected a number from 0 to 1"},
      {"[chances]\nliterals = 1", "'literals' is not a chance"},
      {"[switches]\nfreezing = true", "expected a table"},
      {"extends = 'mine.toml'", "in a circle"},
      {"extends = 'absent.toml'", "absent.toml"},
      {"[mix]\ndefault = 0.5", "'default' cannot be mixed in"},
      {"[mix]\nnothing = 0.5", "mine.toml:2: there is no profile 'nothing'"},
      {"operators = ['floor']\ndtypes = ['complex64']", "no operator is left"},
  };
  const auto evaluator = make_eager_evaluator();
  for (const auto& [text, message] : files) {
    write_file(path, text);
    EXPECT_THAT([&] { Generator({path}, *evaluator); },
                ThrowsMessage<UserError>(HasSubstr(message)));
  }
  const std::pair<GeneratorSettings, std::string_view> flags[] = {
      {{.profile = "mutations"}, "or one of backward, base, complex"},
      {{.excluded_operators = {"@all"}}, "no operator is left"},
      {{.dtypes = {"int8"}, .excluded_dtypes = {"@int"}}, "every dtype is excluded"},
      {{.operators = {"isnan"}, .excluded_dtypes = {"bool"}}, "eager runs no program"},
  };
  for (const auto& [settings, message] : flags) {
    EXPECT_THAT([&] { Generator(settings, *evaluator); },
                ThrowsMessage<UserError>(HasSubstr(message)));
  }
}

TEST(Profile, ChangesOnlyWhatItSets) {
  const std::string path = ::testing::TempDir() + "long.toml";
  write_file(path, "extends = 'mutation'\nstatements = [30]\n[chances]\nout = 1");
  const Profile profile = load_profile(path);
  const auto chance = [](const Profile& of, Chance which) {
    return of.chances[static_cast<std::size_t>(which)];
  };
  EXPECT_THAT(profile.statements.items(), ::testing::ElementsAre(30));
  EXPECT_EQ(chance(profile, Chance::Out), 1);
  EXPECT_EQ(chance(profile, Chance::InPlace), chance(load_profile("mutation"), Chance::InPlace));
  EXPECT_THAT(load_profile("base").chances, ::testing::Each(::testing::Ne(std::nullopt)));
}

TEST(Recipe, ALayoutDoesNotChangeTheValues) {
  using enum Layout::Kind;
  const auto values = [](const Layout& layout) {
    Program program;
    SeededChoices choices(1);
    const Recipe recipe{.dtype = DType::Complex64, .sizes = {2, 3, 4}, .layout = layout};
    return initial_values(program, add_drawn_tensor(program, "z", recipe, choices));
  };
  for (const Layout::Kind kind : {Contiguous, Permuted, Stepped, Narrowed}) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      EXPECT_EQ(values({kind, axis, axis == 1, axis == 2}), values({}));
    }
  }
}

TEST(Recipe, IndicesForAWriteNeverRepeatAlongTheirAxis) {
  SeededChoices choices(1);
  for (int round = 0; round < 50; ++round) {
    Program program;
    const Recipe recipe{.dtype = DType::Int64, .sizes = {2, 4, 3}, .indices = Indices{5, false, 1}};
    const Elements data =
        initial_values(program, add_drawn_tensor(program, "i", recipe, choices)).data;
    std::set<Shape> targets;
    for (std::int64_t position = 0; position < data.size(); ++position) {
      Shape target = unravel(position, recipe.sizes);
      target[1] = data.get(position).to_int();
      EXPECT_TRUE(0 <= target[1] && target[1] < 5);
      targets.insert(target);
    }
    EXPECT_EQ(targets.size(), data.size());
  }
}

TEST(Frame, RefusesWhatIsUndefinedOrCannotBeJudged) {
  const auto evaluator = make_eager_evaluator();
  const auto runs = [&](const Statement& statement, bool special = false) {
    evaluator->reset();
    Frame frame(*evaluator, {}, special, {});
    const auto define = [&](const std::string& name, std::size_t memory, const Tensor& view) {
      frame.define_input(name, evaluator->create(view, memory));
    };
    const auto memory = [&](DType dtype, const std::vector<Scalar>& values) {
      return evaluator->allocate(Elements(dtype, values));
    };
    const std::size_t shared = memory(DType::Float32, {1, 2, 300, 4, -5, 4});
    define("low", shared, {.sizes = {3}, .strides = {1}});
    define("middle", shared, {.sizes = {3}, .strides = {1}, .offset = 1});
    define("even", shared, {.sizes = {3}, .strides = {2}});
    define("odd", shared, {.sizes = {3}, .strides = {2}, .offset = 1});
    define("square", shared, {.sizes = {2, 2}, .strides = {2, 1}});
    define("repeated", memory(DType::Float32, {1}), {.sizes = {3}, .strides = {0}});
    define("leaf", memory(DType::Float32, {1}), {.requires_grad = true});
    define("least", memory(DType::Int32, {std::numeric_limits<int>::min()}),
           {.dtype = DType::Int32});
    return frame.run(statement).has_value();
  };
  const auto on = [](std::string op, std::string first, Argument::List rest = {}) {
    rest.insert(rest.begin(), variable(std::move(first)));
    return Statement{.op = std::move(op), .arguments = std::move(rest)};
  };
  // Each pair differs only in the hazard.
  const std::pair<Statement, Statement> accepted_and_refused[] = {
      {on("to", "low", {{DType::Int16}}), on("to", "low", {{DType::Int8}})},
      {on("add_", "even", {variable("odd")}), on("add_", "even", {variable("middle")})},
      {on("add_", "low", {variable("low")}), on("add_", "low", {variable("middle")})},
      {on("add_", "low", {variable("repeated")}), on("add_", "repeated", {variable("low")})},
      {on("add", "low", {variable("leaf")}), on("add_", "low", {variable("leaf")})},
      {on("argmax", "even"), on("argmax", "odd")},
      {on("mul", "least", {literal(-1)}), on("fmod", "least", {literal(-1)})},
      {on("log", "low"), on("log", "even")},
      {on("polar", "low", {variable("even")}), on("polar", "even", {variable("low")})},
      {on("trace", "square"), on("linalg.inv", "square")},
      {on("as_strided", "low", {integer_list({2}), integer_list({2})}),
       on("as_strided", "low", {integer_list({2}), integer_list({3})})},
  };
  for (const auto& [accepted, refused] : accepted_and_refused) {
    EXPECT_TRUE(runs(accepted)) << accepted.op;
    EXPECT_FALSE(runs(refused)) << refused.op;
  }
  EXPECT_TRUE(runs(on("log", "even"), true));
}

TEST(Features, SeeDeadStatementsAndTellLiteralsFromAxes) {
  const auto features = [](Block body, std::string returned) {
    const Program program = testing::single_call({{"x", vector_of(DType::Float32, {1, 2})}},
                                                 std::move(body), {std::move(returned)});
    return features_of(program, trace_reference(program));
  };
  const Statement sine = {{"a"}, "sin", {variable("x")}};
  const Statement first = {{"b"}, "select", {variable("a"), literal(0), literal(0)}};
  const Statement write = {{}, "mul_", {variable("b"), literal(2)}};
  EXPECT_TRUE(features({sine, first, write}, "a").contains(Feature::AllChecked));
  EXPECT_FALSE(features({sine, first, write}, "x").contains(Feature::AllChecked));
  EXPECT_FALSE(features({sine, first}, "a").contains(Feature::AllChecked));
  EXPECT_TRUE(features({sine, first, write}, "a").contains(Feature::ScalarLiteral));
  EXPECT_FALSE(features({sine, first}, "b").contains(Feature::ScalarLiteral));
  EXPECT_FALSE(features({{{"a"}, "imag", {variable("x")}}}, "a").contains(Feature::Valid));
}

}  // namespace
}  // namespace conformance
