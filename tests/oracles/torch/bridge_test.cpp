#include <map>
#include <random>

#include <gtest/gtest.h>

#include "oracles/torch/statements.h"
#include "oracles/torch/tensors.h"
#include "tests/support/programs.h"

namespace conformance::bridge {
namespace {

using namespace std::complex_literals;
using testing::vector_of;
using enum DType;

Argument list(Argument::List items) { return {std::move(items)}; }

const Argument x = variable("x");
const Argument i = variable("i");
const Argument s = variable("s");

std::vector<Value> run(const Statement& statement) {
  const std::map<std::string, Value> scope = {{"x", make_tensor(vector_of(Float32, {1.0, 4.0}))},
                                              {"i", make_tensor(vector_of(Int64, {1, 0}))},
                                              {"s", 0.5}};
  return run_statement(statement, [&](const std::string& name) { return scope.at(name); });
}

TEST(Bridge, PromotesTypesAsLibtorchDoes) {
  for (const DType left : all_dtypes) {
    for (const DType right : all_dtypes) {
      EXPECT_EQ(to_torch(promote_types(left, right)),
                c10::promoteTypes(to_torch(left), to_torch(right)));
    }
  }
}

TEST(Bridge, ChoosesOverloadsAsPythonDoes) {
  const struct {
    Statement statement;
    DenseTensor last_result;
  } rows[] = {
      {{{}, "add", {x, literal(2)}, {{"alpha", s}}}, vector_of(Float32, {2.0, 5.0})},
      {{{}, "mul", {x, literal(1i)}}, vector_of(Complex64, {1i, 4i})},
      {{{}, "sub", {literal(1), x}}, vector_of(Float32, {0.0, -3.0})},
      {{{}, "pow", {literal(2), x}}, vector_of(Float32, {2.0, 16.0})},
      {{{}, "div", {literal(2), x}, {}, Spelling::Operator}, vector_of(Float32, {2.0, 0.5})},
      {{{}, "lt", {literal(2), x}, {}, Spelling::Operator}, vector_of(Bool, {false, true})},
      {{{}, "div", {i, literal(2)}, {{"rounding_mode", {"floor"}}}}, vector_of(Int64, {0, 0})},
      {{{}, "mul_", {x, s}}, vector_of(Float32, {0.5, 2.0})},
      {{{}, "neg", {x}, {{"out", x}}}, vector_of(Float32, {-1.0, -4.0})},
      {{{}, "sort", {x}, {{"out", list({x, i})}}}, vector_of(Int64, {0, 1})},
      {{{}, "sum", {x, literal(0), literal(true)}}, vector_of(Float32, {5.0})},
      {{{}, "to", {x, {Float16}}}, vector_of(Float16, {1.0, 4.0})},
      {{{}, "view", {x, {Complex64}}}, vector_of(Complex64, {1.0 + 4i})},
      {{{}, "view", {x, integer_list({-1})}}, vector_of(Float32, {1.0, 4.0})},
      {{{}, "cat", {list({x, i})}}, vector_of(Float32, {1.0, 4.0, 1.0, 0.0})},
      {{{}, "split", {x, literal(1)}}, vector_of(Float32, {4.0})},
      {{{}, "index", {x, list({i})}}, vector_of(Float32, {4.0, 1.0})},
      {{{}, "slice", {x, literal(0), literal(1), {}}}, vector_of(Float32, {4.0})},
      {{{}, "full", {integer_list({1}), literal(true)}}, vector_of(Bool, {true})},
      {{{}, "tensor", {list({literal(1), s})}}, vector_of(Float32, {1.0, 0.5})},
      {{{}, "tensor", {list({literal(1)})}, {{"dtype", {Int8}}}}, vector_of(Int8, {1})},
      {{{}, "fft.fft", {x}}, vector_of(Complex64, {5.0, -3.0})},
      {{{}, "_foreach_add", {list({x}), list({s})}}, vector_of(Float32, {1.5, 4.5})},
      {{{}, "aten.mul.Tensor", {x, literal(2)}}, vector_of(Float32, {2.0, 8.0})},
      {{{}, "aten.neg.default", {i}}, vector_of(Int64, {-1, 0})},
  };
  for (const auto& row : rows) {
    const DenseTensor result = read_values(run(row.statement).back().toTensor());
    EXPECT_EQ(result, row.last_result) << row.statement.op;
  }
}

TEST(Bridge, RaisesWhatPythonRaises) {
  const struct {
    Statement statement;
    std::string type;
  } rows[] = {
      {{{}, "sin", {s}}, "TypeError"},
      {{{}, "add", {x, x}, {{"beta", s}}}, "TypeError"},
      {{{}, "aten.no_such_operator", {x}}, "TypeError"},
      {{{}, "sum", {x, literal(3)}}, "IndexError"},
      {{{}, "tensor", {list({list({s}), list({})})}}, "ValueError"},
      {{{"a", "b"}, "neg", {x}}, "ValueError"},
      {{{}, "add_", {i, s}}, "RuntimeError"},
  };
  for (const auto& row : rows) {
    try {
      run(row.statement);
      ADD_FAILURE() << row.statement.op;
    } catch (const c10::Error& error) {
      EXPECT_EQ(describe(error).type, row.type) << row.statement.op;
    }
  }
}

TEST(Bridge, ViewsShowWhatTheProgramSays) {
  std::mt19937_64 random(1);
  for (const DType dtype : all_dtypes) {
    if (dtype == Bool) continue;
    Elements storage(Int16, std::int64_t{201});
    for (std::int64_t index = 0; index < storage.size(); ++index) {
      storage.set(index, static_cast<std::int64_t>(random() % 10000));
    }
    for (const bool flag : {false, true}) {
      const Tensor tensor{.dtype = dtype,
                          .sizes = {3, 2},
                          .strides = {1, 7},
                          .offset = 2,
                          .conj = is_complex(dtype),
                          .neg = flag,
                          .requires_grad = flag && is_inexact(dtype)};
      const at::Tensor view = make_view(tensor, make_storage(storage));
      EXPECT_EQ(read_values(view), gather(tensor, storage)) << name_of(dtype);
      EXPECT_EQ(view.requires_grad(), tensor.requires_grad);
    }
  }
}

}  // namespace
}  // namespace conformance::bridge
