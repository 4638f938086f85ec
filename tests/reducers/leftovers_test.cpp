// What a reduced program must not keep: loops and modes that it does not need, and data that no
// view shows.

#include <algorithm>
#include <map>
#include <set>

#include <gtest/gtest.h>

#include "generators/generator.h"
#include "generators/inputs/geometry.h"
#include "oracles/eager_evaluator.h"
#include "oracles/reference.h"
#include "program/flow/construct.h"
#include "program/json/case.h"
#include "program/validate.h"
#include "reducers/edit.h"
#include "reducers/reduce.h"
#include "tests/support/programs.h"

namespace conformance {
namespace {

using enum Construct;
using testing::single_call;
using testing::vector_of;

void reduce_while(Program& program, Depth depth, const std::function<bool(const Program&)>& fails) {
  ASSERT_TRUE(fails(program));
  reduce(program, depth, {trace_reference, fails, /*swaps_operators=*/false});
  EXPECT_TRUE(fails(program));
}

bool has_loop(const Program& program) {
  const std::set<std::string> constructs = constructs_in(program.functions[0]);
  return constructs.contains("for") || constructs.contains("while");
}

/// Whether a call returns the values, which no input holds.
bool computes(const Program& program, const DenseTensor& wanted) {
  const auto is_given = [&](const Tensor& tensor) {
    return initial_values(program, tensor) == wanted;
  };
  return std::ranges::none_of(program.tensors, is_given) &&
         std::ranges::any_of(run_reference(program), [&](const StepRecord& record) {
           return std::ranges::count(record.observations, wanted, &Observation::values) > 0;
         });
}

Statement named(const std::string& name, Statement statement) {
  statement.results = {name};
  return statement;
}

/// `for i in source: t = t * factor`, after `before`, on `t = [1.5]`.
Program multiplying(Block before, const Argument& source, Block body, const Argument& factor) {
  body.push_back({{"product"}, "mul", {variable("t"), factor}});
  body.push_back(make_statement(Set, {variable("t"), variable("product")}));
  before.push_back(named("t", make_statement(Let, {variable("x")})));
  before.push_back(named("i", make_statement(For, {source}, {body})));
  return single_call({{"x", vector_of(DType::Float32, {1.5})}}, before, {"t"});
}

TEST(Modes, ThatTurnGradientsOffAllBecomeNoGrad) {
  const Statement sine{{"y"}, "sin", {variable("x")}};
  const auto detaches = [](const Program& program) {
    return input_tensors(program).at(0)->requires_grad && operator_count(program) == 1 &&
           run_reference(program).at(0).observations.at(0).requires_grad == false;
  };
  for (const Block& body : {Block{make_statement(InferenceMode, {}, {{sine}})},
                            Block{make_statement(SetGradEnabled, {literal(false)}, {{sine}})},
                            Block{make_statement(SetGradEnabled, {literal(false)}), sine}}) {
    Program program = single_call({{"x", vector_of(DType::Float32, {1.5})}}, body, {"y"});
    program.tensors.at(0).requires_grad = true;
    reduce_while(program, Depth::Structure, [&](const Program& it) {
      return !it.tensors.empty() && !constructs_in(it.functions[0]).empty() && detaches(it);
    });
    EXPECT_EQ(constructs_in(program.functions[0]), std::set<std::string>{"no_grad"});
  }
}

TEST(Operators, AreSwappedForPlainerOnesOnlyIfTheTestAllowsIt) {
  for (const bool swaps : {false, true}) {
    Program program = single_call({{"x", vector_of(DType::Float32, {1.5})}},
                                  {{{"y"}, "erf", {variable("x")}}}, {"y"});
    reduce(program, Depth::Structure,
           {trace_reference, [](const Program&) { return true; }, swaps});
    EXPECT_EQ(program.functions[0].body.at(0).op != "erf", swaps);
  }
}

TEST(Loops, GiveWayToTheirLastRound) {
  Program program = multiplying({}, literal(3), {}, literal(2));
  reduce_while(program, Depth::Structure,
               [](const Program& it) { return computes(it, vector_of(DType::Float32, {12.0})); });
  EXPECT_TRUE(is_straight_line(program.functions[0])) << print_case(program);
  EXPECT_EQ(operator_count(program), 1);
  EXPECT_EQ(program.storages.at(0).data, Elements(DType::Float32, std::vector<Scalar>{6.0}));
}

TEST(Loops, GiveWayToTheRoundForOneKey) {
  Statement entries = named("entries", make_statement(Dict));
  entries.keywords = {{"first", literal(1)}, {"second", literal(5)}};
  const Statement factor =
      named("factor", make_statement(GetItem, {variable("entries"), variable("i")}));
  Program program = multiplying({entries}, variable("entries"), {factor}, variable("factor"));
  reduce_while(program, Depth::Structure,
               [](const Program& it) { return computes(it, vector_of(DType::Float32, {7.5})); });
  EXPECT_FALSE(has_loop(program)) << print_case(program);
}

TEST(Loops, GiveWayToTheItemsOfAWrittenList) {
  const Argument items{Argument::List{variable("x"), literal(4)}};
  Program program = multiplying({}, items, {}, variable("i"));
  reduce_while(program, Depth::Structure,
               [](const Program& it) { return computes(it, vector_of(DType::Float32, {9.0})); });
  EXPECT_FALSE(has_loop(program)) << print_case(program);
}

TEST(Loops, ThatAreNeededGoRoundOnce) {
  const Statement count = named("count", make_statement(Let, {literal(3)}));
  Program program = multiplying({count}, variable("count"), {}, literal(2));
  reduce_while(program, Depth::Detail, has_loop);
  ASSERT_EQ(program.functions[0].body.size(), 1) << print_case(program);
  EXPECT_EQ(program.functions[0].body[0].arguments[0], literal(1));
}

TEST(Loops, SeldomStayInGeneratedProgramsThatNeedOnlyAValue) {
  const auto evaluator = make_eager_evaluator();
  Generator generator({.profile = "frontend"}, *evaluator);
  constexpr int rounds = 10;
  int left = 0;
  for (int index = 0, tried = 0; tried < rounds; ++index) {
    Program program = generator.generate(11, index);
    if (!has_loop(program)) continue;
    const std::vector<Observation> seen = run_reference(program).front().observations;
    if (seen.empty() || !computes(program, seen.front().values)) continue;
    ++tried;
    reduce_while(program, Depth::Structure,
                 [&](const Program& it) { return computes(it, seen.front().values); });
    if (has_loop(program)) ++left;
  }
  EXPECT_LE(left, rounds / 10);
}

/// `x + y`, or `x + x`, on views of one storage of 289 values.
Program adding(const std::vector<Tensor>& views) {
  std::vector<Scalar> values;
  for (int index = 0; index < 289; ++index) values.emplace_back(0.5 + index);
  const std::string other = views.size() > 1 ? "y" : "x";
  std::vector<testing::Input> inputs;
  for (const Tensor& view : views) inputs.push_back({view.name, vector_of(DType::Float32, {1})});
  Program program = single_call(inputs, {{{"z"}, "add", {variable("x"), variable(other)}}}, {"z"});
  program.storages = {{"data", Elements(DType::Float32, values)}};
  program.tensors = views;
  return program;
}

Tensor view(const std::string& name, Shape strides, std::int64_t offset) {
  return {name, "data", DType::Float32, {4, 6}, std::move(strides), offset};
}

/// For each element of each view, the number of the first that lies at its place.
std::vector<std::size_t> overlaps_in(const Program& program) {
  std::map<std::pair<std::string, std::int64_t>, std::size_t> first;
  std::vector<std::size_t> numbers;
  for (const Tensor& tensor : program.tensors) {
    for (const std::int64_t place : element_offsets(tensor.sizes, tensor.strides, tensor.offset)) {
      numbers.push_back(first.try_emplace({tensor.storage, place}, numbers.size()).first->second);
    }
  }
  return numbers;
}

TEST(Storages, KeepOnlyWhatAViewsLayoutNeeds) {
  const struct {
    const char* need;
    Tensor given;
    bool (*fails)(const Tensor&);
    Shape strides;
    std::int64_t offset;
  } rows[] = {
      {"its order of axes",
       view("x", {3, 50}, 20),
       [](const Tensor& x) { return x.strides[0] < x.strides[1]; },
       {1, 4},
       0},
      {"a gap between rows",
       view("x", {90, 1}, 9),
       [](const Tensor& x) { return x.strides[0] > 6; },
       {7, 1},
       0},
      {"a step",
       view("x", {70, 11}, 9),
       [](const Tensor& x) { return x.strides[1] > 1; },
       {12, 2},
       0},
      {"an offset",
       view("x", {70, 11}, 9),
       [](const Tensor& x) { return x.offset > 0; },
       {6, 1},
       1},
      {"a broadcast",
       view("x", {0, 50}, 9),
       [](const Tensor& x) { return x.strides[0] == 0; },
       {0, 1},
       0},
      {"even strides",
       view("x", {90, 1}, 8),
       [](const Tensor& x) { return x.strides[0] > 6 && x.strides[0] % 2 == 0; },
       {8, 1},
       0},
  };
  for (const auto& row : rows) {
    Program program = adding({row.given});
    reduce_while(program, Depth::Detail, [&](const Program& it) {
      return it.tensors[0].sizes == row.given.sizes && row.fails(it.tensors[0]);
    });
    const Tensor& x = program.tensors[0];
    EXPECT_EQ(x.strides, row.strides) << row.need;
    EXPECT_EQ(x.offset, row.offset) << row.need;
    EXPECT_EQ(program.storages[0].data.size(), storage_extent(x)) << row.need;
  }
}

TEST(Storages, ShrinkAroundViewsThatMustOverlap) {
  // The second starts a row later and a column earlier, so together they span 5 by 7.
  Program program = adding({view("x", {51, 4}, 24), view("y", {51, 4}, 71)});
  const std::vector<std::size_t> overlaps = overlaps_in(program);
  reduce_while(program, Depth::Detail,
               [&](const Program& it) { return overlaps_in(it) == overlaps; });
  EXPECT_LE(program.storages.at(0).data.size(), 5 * 7);
}

TEST(Storages, LoseWhatLiesBetweenViews) {
  Program program = adding({view("x", {6, 1}, 3), view("y", {6, 1}, 250)});
  reduce_while(program, Depth::Detail, [](const Program& it) {
    return it.storages.size() == 1 && it.tensors.size() == 2 && it.tensors[0].sizes == Shape{4, 6};
  });
  EXPECT_LE(program.storages[0].data.size(), 2 * 24 + 6);
}

TEST(Storages, PackingChangesNoValueOfGeneratedPrograms) {
  const auto evaluator = make_eager_evaluator();
  int packed = 0;
  for (const std::string profile : {"layouts", "mutation"}) {
    Generator generator({.profile = profile}, *evaluator);
    for (int index = 0; index < 150; ++index) {
      const Program before = generator.generate(3, index);
      Program after = before;
      Sites all(0, before.storages.size());
      pack_storages(after, all, index % 3, index % 2);
      packed += all.seen() > 0 ? 1 : 0;
      ASSERT_NO_THROW(validate(after)) << print_case(before);
      for (const Tensor& tensor : before.tensors) {
        EXPECT_EQ(initial_values(after, after.tensor(tensor.name)), initial_values(before, tensor))
            << print_case(before);
      }
    }
  }
  EXPECT_GT(packed, 20);
}

}  // namespace
}  // namespace conformance
