#include "reducers/reduce.h"

#include <algorithm>
#include <set>
#include <utility>

#include <gtest/gtest.h>

#include "generators/generator.h"
#include "oracles/eager_evaluator.h"
#include "oracles/reference.h"
#include "program/edits.h"
#include "program/flow/construct.h"
#include "program/inputs.h"
#include "program/json/case.h"
#include "program/validate.h"
#include "reducers/edit.h"
#include "tests/support/programs.h"

namespace conformance {
namespace {

using testing::single_call;
using testing::vector_of;
using Predicate = std::function<bool(const Program&)>;

/// Reduces, checking on the way that the test sees only valid programs, and none twice.
int reduce_checked(Program& program, Depth depth, const Predicate& fails) {
  std::set<std::string> seen;
  reduce(program, depth, {.trace = trace_reference, .still_fails = [&](const Program& candidate) {
                            const std::string text = print_case(candidate);
                            EXPECT_TRUE(seen.insert(text).second);
                            EXPECT_FALSE(trace_reference(parse_case(text)).failed_step) << text;
                            return fails(candidate);
                          }});
  EXPECT_TRUE(fails(program));
  return seen.size();
}

bool has_operator(const Program& program, const std::string& op) {
  return std::ranges::count(statements_in(program.functions[0].body), op, &Statement::op) > 0;
}

bool has_backward(const Program& program) {
  return std::ranges::any_of(run_reference(program), [](const StepRecord& record) {
    return std::ranges::count(record.observations, Role::Gradient, &Observation::role) > 0;
  });
}

Program large_sine() {
  const Spread spread{.seed = 5};
  Program program = single_call({{"x", {{130, 300}, spread.elements(DType::Float32, 39000)}}},
                                {{{"y"}, "sin", {variable("x")}}}, {"y"});
  program.storages[0].spread = spread;
  return program;
}

TEST(Reduce, ALargeTensorKeepsItsRecipeForAsLongAsItIsLarge) {
  Program needs_size = large_sine();
  reduce_checked(needs_size, Depth::Detail, [](const Program& candidate) {
    return element_count(candidate.tensors[0].sizes) > 9000;
  });
  EXPECT_EQ(element_count(needs_size.tensors[0].sizes), 9750);
  EXPECT_LT(print_case(needs_size).size(), 1000);

  Program needs_none = large_sine();
  reduce_checked(needs_none, Depth::Structure, [](const Program&) { return true; });
  EXPECT_EQ(needs_none.tensors[0].sizes, (Shape{19, 19}));
  EXPECT_FALSE(needs_none.storages[0].spread);
}

/// `length` sines in a row, with one cosine among them.
Program chain(int length) {
  Block body;
  for (int index = 0; index < length; ++index) {
    body.push_back({{"v" + std::to_string(index + 1)},
                    index == length / 3 ? "cos" : "sin",
                    {variable("v" + std::to_string(index))}});
  }
  const std::string last = body.back().results[0];
  return single_call({{"v0", vector_of(DType::Float32, {1, 2, 3})}}, body, {last});
}

TEST(Reduce, BlamesABitAndNotWhicheverOperatorReadsIt) {
  for (const std::string op : {"atan2", "addcmul"}) {
    const DenseTensor values = vector_of(DType::Float32, {1, 2});
    Statement statement{{"z"}, op, {variable("x"), variable("y")}};
    if (op == "addcmul") statement.arguments.push_back(variable("x"));
    Program program = single_call({{"x", values}, {"y", values}}, {statement}, {"z"});
    program.tensors[1].neg = true;
    const Program original = program;
    const auto reads_bit = [](const Program& it) {
      return std::ranges::any_of(it.tensors, &Tensor::neg);
    };
    reduce_checked(program, Depth::Structure, reads_bit);
    EXPECT_TRUE(has_operator(program, "neg"));
    program = original;
    reduce_checked(program, Depth::Structure,
                   [&](const Program& it) { return reads_bit(it) && has_operator(it, op); });
    EXPECT_TRUE(has_operator(program, op));
  }
}

TEST(Reduce, BlamesOneViewForAll) {
  for (const std::string op : {"t", "detach"}) {
    Program program = single_call({{"x", vector_of(DType::Float32, {1, 2})}},
                                  {{{"y"}, op, {variable("x")}}}, {"y"});
    reduce_checked(program, Depth::Structure, [&](const Program& it) {
      return has_operator(it, op) || has_operator(it, "transpose");
    });
    EXPECT_TRUE(has_operator(program, "transpose")) << op;
  }
}

TEST(Reduce, TradesAnEarlierCallForDynamicOnlyIfThatFailsToo) {
  Program twice = chain(1);
  twice.steps.push_back(twice.steps[0]);
  std::get<Call>(twice.steps[1].action).name = "again";
  const auto repeats = [](const Program& it) { return it.steps.size() == 2; };
  Program program = twice;
  reduce_checked(program, Depth::Structure,
                 [&](const Program& it) { return repeats(it) || it.options.dynamic == true; });
  EXPECT_EQ(program.steps.size(), 1);
  reduce_checked(twice, Depth::Structure, repeats);
  EXPECT_FALSE(twice.options.dynamic);
}

TEST(Reduce, FindsOneStatementAmongHundredsInFewAttempts) {
  Program program = chain(256);
  const int attempts = reduce_checked(program, Depth::Structure,
                                      [](const Program& it) { return has_operator(it, "cos"); });
  EXPECT_EQ(operator_count(program), 1);
  EXPECT_LT(attempts, 25);
}

TEST(Reduce, KeepsTheValueThatTheFailureNeeds) {
  std::vector<Scalar> values(64, 0.123456);
  values[41] = -7.0;
  Program program = single_call({{"x", vector_of(DType::Float64, values)}},
                                {{{"a"}, "mul", {variable("x"), literal(3)}},
                                 {{"b"}, "neg", {variable("a")}},
                                 {{"c"}, "sum", {variable("b")}}},
                                {"c"});
  reduce_checked(program, Depth::Detail, [](const Program& it) {
    if (!has_operator(it, "neg")) return false;
    return std::ranges::any_of(trace_reference(it).calls.at("out"), [](const auto& entry) {
      const Elements& data = entry.second.values.data;
      for (std::int64_t index = 0; index < data.size(); ++index) {
        if (data.get(index) == Scalar(21.0)) return true;
      }
      return false;
    });
  });
  EXPECT_EQ(operator_count(program), 1);
  ASSERT_EQ(program.storages.size(), 1);
  EXPECT_EQ(program.storages[0].data, Elements(DType::Float32, std::vector<Scalar>{-21.0}));
}

TEST(Reduce, KeepsWhatIsNeededAndSimplifiesTheRest) {
  const DenseTensor z = vector_of(DType::Complex128, {0.3, 0.7, 1.9, 2.3});
  Program program = single_call(
      {{"z", z, true}, {"w", z, true}},
      {{{"a"}, "add", {variable("z"), variable("w")}, {{"alpha", literal(3)}}},
       {{"b"}, "mul", {variable("a"), literal(std::complex(0.37, -9.1))}, {}, Spelling::Aten},
       {{"c"}, "abs", {variable("b")}}},
      {"c", "a"});
  testing::add_backward(program, {vector_of(DType::Float64, {1, 2, 3, 4}), z});
  program.tensors[0].conj = true;
  program.options = {true, true, {{"needed", "1"}, {"idle", "1"}}};

  reduce_checked(program, Depth::Detail, [](const Program& it) {
    const bool complex_literal = std::ranges::any_of(it.functions[0].body, [](const Statement& s) {
      const Scalar* value = s.arguments.back().as<Scalar>();
      return value && value->category() == Category::Complex;
    });
    return complex_literal && has_backward(it) && it.options.switches.contains("needed") &&
           is_complex(input_tensors(it).at(0)->dtype);
  });
  const Block expected = {{{"b"}, "add", {variable("a"), literal(std::complex(2.0, 1.0))}}};
  EXPECT_EQ(program.functions[0].body, expected);
  EXPECT_EQ(program.options, (CompileOptions{.switches = {{"needed", "1"}}}));
  const Tensor& input = *input_tensors(program).at(0);
  EXPECT_EQ(input.dtype, DType::Complex64);
  EXPECT_EQ(input.sizes, Shape{1});
  EXPECT_FALSE(input.conj);
}

TEST(Reduce, ShrinksAContiguousCotangentWithItsBit) {
  const DenseTensor z{{3, 4}, Elements(DType::Complex64, std::vector<Scalar>(12, 1.5))};
  Program program = single_call({{"z", z, true}}, {{{"y"}, "sin", {variable("z")}}}, {"y"});
  testing::add_backward(program, {z});
  program.tensors.back().conj = true;
  reduce_checked(program, Depth::Detail, [](const Program& it) {
    return bits_of(it).contains(Bit::ConjCotangent) &&
           std::ranges::all_of(it.tensors, [](const Tensor& tensor) {
             return tensor.strides == contiguous_strides(tensor.sizes);
           });
  });
  for (const Tensor& tensor : program.tensors) EXPECT_EQ(tensor.sizes, Shape{1}) << tensor.name;
}

TEST(Reduce, DropsTheLastOperatorIfAConstructFailsAlone) {
  Program program = chain(3);
  program.functions[0].body.push_back(make_statement(Construct::GraphBreak));
  reduce_checked(program, Depth::Structure,
                 [](const Program& it) { return has_operator(it, "py.graph_break"); });
  EXPECT_EQ(program.functions[0].body, Block{make_statement(Construct::GraphBreak)});
}

TEST(Reduce, ReturnsAResultRatherThanAnIdleInput) {
  const DenseTensor values = vector_of(DType::Float32, {1, 2});
  Program program =
      single_call({{"x", values}, {"u", values}}, {{{"t"}, "cos", {variable("x")}}}, {"u"});
  reduce_checked(program, Depth::Structure,
                 [](const Program& it) { return has_operator(it, "cos"); });
  EXPECT_EQ(program.functions[0].parameters.size(), 1);
  EXPECT_EQ(program.functions[0].returns, program.functions[0].body[0].results);
}

TEST(Reduce, KeepsOnlyTheListItemsThatTheFailureNeeds) {
  const DenseTensor real = vector_of(DType::Float32, {1, 2});
  const DenseTensor complex = vector_of(DType::Complex64, {1, 2});
  const Argument items{Argument::List{variable("x"), variable("z"), variable("y")}};
  const Statement stack{{"a"}, "stack", {items}};
  const Statement add{{"b", "a", "c"}, "_foreach_add", {items, items}};
  for (const Statement& statement : {stack, add}) {
    Program program = single_call({{"x", real}, {"z", complex}, {"y", real}}, {statement}, {"a"});
    reduce_checked(program, Depth::Structure, [&](const Program& it) {
      return has_operator(it, statement.op) &&
             std::ranges::count(it.tensors, DType::Complex64, &Tensor::dtype) > 0;
    });
    EXPECT_EQ(program.functions[0].parameters.size(), 1) << statement.op;
  }
}

TEST(Reduce, TurnsAConstantTensorIntoALiteral) {
  Program program = single_call(
      {{"x", vector_of(DType::Float32, {1, 2})}},
      {{{"c"}, "zeros_like", {variable("x")}}, {{"y"}, "add", {variable("x"), variable("c")}}},
      {"y"});
  reduce_checked(program, Depth::Structure, [](const Program& it) {
    const Statement& last = it.functions[0].body.back();
    return last.op == "add" && (has_operator(it, "zeros_like") || last.arguments[1].as<Scalar>());
  });
  EXPECT_EQ(program.functions[0].body, (Block{{{"y"}, "add", {variable("x"), literal(0.0)}}}));
}

TEST(Reduce, KeepsAWriteOnlyIfTheFailureNeedsIt) {
  const Statement in_place{.op = "atanh_", .arguments = {variable("x")}};
  const Statement out{{}, "atanh", {variable("x")}, {{"out", variable("x")}}};
  for (const Statement& write : {in_place, out}) {
    Program program = single_call({{"x", vector_of(DType::Float32, {0.5})}}, {write}, {"x"});
    const auto has_atanh = [](const Program& it) {
      return it.functions[0].body[0].op.starts_with("atanh");
    };
    reduce_checked(program, Depth::Structure, [&](const Program& it) {
      return has_atanh(it) && mutates(it.functions[0].body[0]);
    });
    EXPECT_EQ(program.functions[0].body, Block{write});
    reduce_checked(program, Depth::Structure, has_atanh);
    EXPECT_EQ(program.functions[0].body, (Block{{{"x2"}, "atanh", {variable("x")}}}));
    EXPECT_EQ(program.functions[0].returns, std::vector<std::string>{"x2"});
  }
}

TEST(Reduce, TrimsAStorageAroundTensorsThatOverlap) {
  Program program = chain(1);
  program.storages[0].data = Elements(DType::Float32, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  program.tensors[0].offset = 3;
  program.tensors.push_back(program.tensors[0]);
  program.tensors[1].name = "other";
  program.tensors[1].offset = 4;
  Sites all(0, 2);
  trim_storage_ends(program, {}, all);
  EXPECT_EQ(program.storages[0].data, Elements(DType::Float32, {4, 5, 6, 7}));
  EXPECT_EQ(initial_values(program, program.tensors[1]), vector_of(DType::Float32, {5, 6, 7}));
}

TEST(Reduce, LeavesNamesThatAPersonWouldChoose) {
  Program program = chain(30);
  reduce_checked(program, Depth::Structure,
                 [](const Program& it) { return has_operator(it, "cos"); });
  EXPECT_EQ(program.functions[0].body, (Block{{{"v"}, "cos", {variable("x")}}}));
  EXPECT_EQ(program.tensor("x").storage, "x_data");
}

TEST(Reduce, RenamesWhatAConstructDefines) {
  Program program = chain(1);
  Statement count = make_statement(Construct::Numel, {variable("v0")});
  count.results = {"size7"};
  program.functions[0].body.push_back(count);
  Sites all(0, 1);
  use_plain_names(program, {}, all);
  EXPECT_EQ(program.functions[0].body.back().results, std::vector<std::string>{"size"});
}

TEST(Reduce, MarkedSizesFollowTheirTensorsName) {
  Program program = chain(1);
  const std::string old = program.tensors.front().name;
  program.functions[0].parameters.front() = "signal";
  program.functions[0].body.front().arguments = {variable("signal")};
  program.options.switches = {
      {"mark_dynamic." + old, "0"}, {"mark_static.signal", "0"}, {"cpp.simdlen", "1"}};
  Sites all(0, 1);
  use_plain_names(program, {}, all);
  EXPECT_EQ(program.options.switches,
            (Switches{{"mark_dynamic.signal", "0"}, {"cpp.simdlen", "1"}}));
}

TEST(Reduce, RenamingChangesNoResult) {
  const auto values_of = [](const Program& program) {
    std::vector<DenseTensor> values;
    for (const StepRecord& record : run_reference(program)) {
      for (const Observation& observation : record.observations)
        values.push_back(observation.values);
    }
    return values;
  };
  const auto renamed = [](Program program) {
    Sites all(0, 1);
    use_plain_names(program, {}, all);
    return program;
  };
  const auto evaluator = make_eager_evaluator();
  for (const std::string profile : {"default", "frontend"}) {
    Generator generator({.profile = profile}, *evaluator);
    for (int index = 0; index < 100; ++index) {
      Program program = generator.generate(7, index);
      remove_unused(program);
      const Program plain = renamed(program);
      ASSERT_NO_THROW(validate(plain)) << print_case(plain);
      EXPECT_EQ(values_of(plain), values_of(program)) << print_case(program);
      EXPECT_EQ(renamed(plain), plain) << print_case(plain);
    }
  }
}

TEST(Reduce, AnInterruptedSearchLeavesAFailingProgram) {
  Program program = chain(64);
  int budget = 4;
  const ReductionTest test{trace_reference, [&](const Program& it) {
                             if (budget-- == 0) throw std::runtime_error("stop");
                             return has_operator(it, "cos");
                           }};
  EXPECT_THROW(reduce(program, Depth::Detail, test), std::runtime_error);
  EXPECT_TRUE(has_operator(program, "cos"));
  EXPECT_LT(operator_count(program), 64);
}

TEST(Reduce, LookingAheadChangesNothingButForetellsWhatComesNext) {
  const auto programs_tested = [](std::size_t window) {
    std::vector<std::string> tested;
    std::string foretold;
    int fulfilled = 0;
    const ReductionTest test{.trace = trace_reference,
                             .still_fails =
                                 [&](const Program& it) {
                                   tested.push_back(print_case(it));
                                   return has_operator(it, "cos") && has_operator(it, "sin");
                                 },
                             .window = window,
                             .foresee =
                                 [&](const std::vector<const Program*>& next) {
                                   fulfilled += print_case(*next[0]) ==
                                                std::exchange(foretold, print_case(*next[1]));
                                 }};
    Program program = chain(24);
    reduce(program, Depth::Detail, test);
    EXPECT_EQ(fulfilled > 0, window > 1);
    return tested;
  };
  EXPECT_EQ(programs_tested(5), programs_tested(1));
}

TEST(Reduce, StripsControlFlowThatAFailureDoesNotNeed) {
  const auto evaluator = make_eager_evaluator();
  Generator generator({.profile = "frontend"}, *evaluator);
  constexpr int rounds = 40;
  int stripped = 0;
  for (int index = 0; index < rounds; ++index) {
    Program program = generator.generate(5, index);
    const std::vector<Statement*> body = operators_in(program.functions[0].body);
    const std::string op = body[index % body.size()]->op;
    reduce_checked(program, Depth::Structure,
                   [&](const Program& it) { return has_operator(it, op); });
    const Block& left = program.functions[0].body;
    if (left.size() == 1 && left[0].is_operator() && left[0].idiom == Idiom::Plain) ++stripped;
  }
  EXPECT_GE(stripped, rounds * 9 / 10);
}

TEST(Reduce, IsolatesAnyStatementOfGeneratedPrograms) {
  const auto evaluator = make_eager_evaluator();
  Generator generator({}, *evaluator);
  constexpr int rounds = 60;
  int isolated = 0;
  for (int index = 0; index < rounds; ++index) {
    Program program = generator.generate(5, index);
    const std::vector<Statement*> body = operators_in(program.functions[0].body);
    const std::string op = body[index % body.size()]->op;
    reduce_checked(program, Depth::Detail, [&](const Program& it) { return has_operator(it, op); });
    if (operator_count(program) == 1 && program.steps.size() == 1) ++isolated;
  }
  // A step that is meant to raise needs the statement that raises, too.
  EXPECT_GE(isolated, rounds * 9 / 10);
}

}  // namespace
}  // namespace conformance
