#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "backends/compiler/ir/arithmetic.h"
#include "backends/compiler/ir/verify.h"
#include "backends/compiler/passes/differentiate.h"
#include "backends/compiler/passes/lower_complex.h"
#include "backends/compiler/passes/partition.h"
#include "backends/compiler/passes/simplify.h"
#include "program/error.h"

namespace conformance::compiler {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const Type floats{DType::Float32, {4, 6}};

TEST(Size, AgreesWithIntegerArithmetic) {
  std::mt19937 random(1);
  const auto draw = [&] {
    Size size = static_cast<std::int64_t>(random() % 5) - 2;
    for (int step = 0; step < 3; ++step) {
      const Size other =
          random() % 3 == 0 ? Size(random() % 4) : Size::symbol(static_cast<int>(random() % 3));
      size = random() % 2 == 0 ? size + other : size * other;
    }
    return size;
  };
  const std::vector<std::int64_t> symbols{3, 7, 11};
  for (int round = 0; round < 500; ++round) {
    const Size left = draw();
    const Size right = draw();
    EXPECT_EQ((left * right).evaluate(symbols), left.evaluate(symbols) * right.evaluate(symbols));
    EXPECT_EQ(left + right - left, right);
    if (right != 0) EXPECT_EQ((left * right).divided_by(right), left);
  }
  EXPECT_FALSE((Size::symbol(0) + 1).divided_by(2));
  EXPECT_EQ(format_as((Size::symbol(0) * Size::symbol(1) * 2) - 3), "2*s0*s1-3");
}

TEST(Verifier, RejectsIllTypedAndUnloweredNodes) {
  Builder mixed;
  mixed.output(mixed.input(floats) + mixed.input({DType::Float64, floats.sizes}));
  EXPECT_THAT([&] { verify(mixed.finish()); },
              ThrowsMessage<InternalError>(HasSubstr("add is ill-typed")));

  Builder complex;
  complex.output(exp(complex.input({DType::Complex64, {3}})));
  EXPECT_THAT([&] { verify_lowered(complex.finish()); },
              ThrowsMessage<InternalError>(HasSubstr("exp is not lowered")));
  EXPECT_NO_THROW(verify_lowered(lower_complex(complex.finish(), formulas::Range::Widen)));
}

TEST(Simplify, RemovesOnlyWhatChangesNoBit) {
  const auto nodes_left = [](Value (*formula)(Value)) {
    Builder builder;
    builder.output(formula(builder.input(floats)));
    return simplify(builder.finish()).size();
  };
  EXPECT_EQ(nodes_left([](Value x) { return -(-(x * (like(x, 3) - 2))) + -0.0; }), 1);
  EXPECT_EQ(nodes_left([](Value x) { return transpose(transpose(x, 0, 1), 0, 1); }), 1);
  EXPECT_EQ(nodes_left([](Value x) { return slice(concat({sin(x), x}, 1), {1, 6}, 6); }), 1);
  EXPECT_EQ(nodes_left([](Value x) { return convert(convert(x, DType::Float64), x.dtype()); }), 1);
  EXPECT_EQ(nodes_left([](Value x) { return convert(convert(x, DType::Float16), x.dtype()); }), 3);
  EXPECT_EQ(nodes_left([](Value x) { return x + 0.0; }), 3);
  EXPECT_EQ(nodes_left([](Value x) { return x * 0.0; }), 3);
}

TEST(Simplify, FoldsTheMaximumOfTwoZerosAsKernelsDo) {
  Builder builder;
  const Value x = builder.input(floats);
  builder.output(x / maximum(like(x, 0.0), like(x, -0.0)));
  Builder expected;
  expected.output(expected.input(floats) / 0.0);
  EXPECT_EQ(format_as(simplify(builder.finish())), format_as(simplify(expected.finish())));
}

TEST(Partition, RecomputesCheapNodesAndSavesCostlyOnes) {
  Builder builder;
  const Value x = builder.input(floats);
  const Value total = reduce(Combiner::Sum, x, {1});
  const Value inner = sin(x) * broadcast(total, x.sizes());
  const Value y = cos(inner);

  JointGraph joint{builder, builder.size()};
  Gradients gradients(builder, joint.forward_end);
  gradients.accumulate(y, builder.input(floats));
  gradients.propagate(0);
  joint.backward_outputs = {gradients.of(x).id()};
  joint.moves = [&](NodeId id) { return id == x.id() ? 1 : 2; };
  EXPECT_THAT(partition(joint, true), ElementsAre(x.id(), total.id()));
  EXPECT_THAT(partition(joint, false), ::testing::Contains(inner.id()));
}

}  // namespace
}  // namespace conformance::compiler
