#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "program/error.h"
#include "program/flow/calculation.h"
#include "program/flow/construct.h"
#include "program/flow/errors.h"
#include "program/flow/writes.h"
#include "program/validate.h"
#include "tests/support/programs.h"

namespace conformance {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Number = std::complex<double>;

TEST(Calculation, IsPythons) {
  using enum Calculation;
  struct Row {
    Calculation calculation;
    std::vector<Scalar> operands;
    Scalar result;
  };
  for (const auto& [calculation, operands, result] :
       std::vector<Row>{{Add, {true, true}, 2},
                        {FloorDiv, {-7, 2}, -4},
                        {Mod, {-7, 2}, 1},
                        {Mod, {7.5, -2}, -0.5},
                        {Mod, {4.0, -2}, -0.0},
                        {FloorDiv, {1, 0.1}, 9.0},
                        {TrueDiv, {1, 2}, 0.5},
                        {TrueDiv, {Number(1e300, 1e300), Number(1e300, 1e300)}, Number(1, 0)},
                        {Pow, {2, -1}, 0.5},
                        {Pow, {-1, INT64_MAX}, -1},
                        {Eq, {(std::int64_t{1} << 53) + 1, 0x1p53}, false},
                        {Min, {1, 1.0}, 1},
                        {And, {0.0, 3}, 0.0},
                        {Neg, {0.0}, -0.0},
                        {Int, {-2.9}, -2},
                        {Real, {true}, 1}}) {
    EXPECT_EQ(calculate(calculation, operands), result) << name_of(calculation);
  }
}

TEST(Calculation, RaisesAsPythonOrStopsAtTheFormatsLimit) {
  using enum Calculation;
  const auto run = [](Calculation calculation, const std::vector<Scalar>& operands) {
    return calculate(calculation, operands);
  };
  EXPECT_THROW(run(Mod, {1.0, false}), PythonError);
  EXPECT_THROW(run(Lt, {Number(1, 0), 2}), PythonError);
  EXPECT_THROW(run(Int, {std::nan("")}), PythonError);
  EXPECT_THROW(run(FloorDiv, {INT64_MIN, -1}), FormatLimit);
  EXPECT_THROW(run(Abs, {INT64_MIN}), FormatLimit);
  EXPECT_THROW(run(Pow, {2, 64}), FormatLimit);
  EXPECT_THROW(run(Pow, {-8.0, 0.5}), FormatLimit);
}

TEST(Writes, OfANormalisationInTrainingAreToItsStatistics) {
  const Statement normalise{.results = {"y"},
                            .op = "batch_norm",
                            .arguments = {variable("x"), Argument{}, Argument{}, variable("mean"),
                                          variable("variance"), literal(true)}};
  Statement helper = make_statement(Construct::Def, {}, {Block{normalise}});
  helper.results = {"forward", "x", "mean", "variance"};
  EXPECT_THAT(written_by(helper), ::testing::ElementsAre("mean", "variance"));
}

TEST(Writes, OfAnInPlaceCallWithoutArgumentsAreNone) {
  EXPECT_TRUE(written_variables(Statement{.op = "aten.zero_.default"}).empty());
}

TEST(Validation, NamesWhatIsWrongWithControlFlow) {
  using enum Construct;
  const Argument x = variable("x");
  const Statement negate{{"y"}, "neg", {x}};
  const auto named = [](std::vector<std::string> results, Statement statement) {
    statement.results = std::move(results);
    return statement;
  };
  const Statement helper = named({"f", "a"}, make_statement(Def, {}, {{}}));
  Statement deep = make_statement(GraphBreak);
  for (int depth = 0; depth < 7; ++depth) deep = make_statement(NoGrad, {}, {{deep}});

  for (const auto& [body, cause] : std::vector<std::pair<Block, std::string>>{
           {{{.op = "py.goto"}}, "unknown construct 'py.goto'"},
           {{make_statement(If, {x})}, "py.if cannot have 0 blocks"},
           {{make_statement(If, {x}, {{negate}}), {{"z"}, "neg", {variable("y")}}},
            "statement 2: 'y' is not defined here"},
           {{make_statement(If, {x}, {{negate}, {negate}})}, "'y' is already taken"},
           {{make_statement(Break)}, "outside a loop"},
           {{make_statement(While, {x},
                            {{named({"f"}, make_statement(Def, {}, {{make_statement(Break)}}))}})},
            "outside a loop"},
           {{make_statement(Return)}, "only a helper can return"},
           {{make_statement(Set, {literal(1), x})}, "only a variable can be set"},
           {{helper, make_statement(Construct::Call, {variable("f")})},
            "needs an argument for 'a'"},
           {{helper, make_statement(Construct::Call, {variable("f"), variable("f")})},
            "can only be called"},
           {{named({"f"},
                   make_statement(Def, {}, {{make_statement(Construct::Call, {variable("f")})}}))},
            "'f' is not defined here"},
           {{make_statement(Raise, {{std::string("print(1)")}})}, "one of Exception"},
           {{deep}, "nested deeper than 6"}}) {
    const Program program =
        testing::single_call({{"x", testing::vector_of(DType::Float32, {1})}}, body, {"x"});
    EXPECT_THAT([&] { validate(program); }, ThrowsMessage<UserError>(HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace conformance
