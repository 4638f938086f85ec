#include "backends/variant/variant.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "generators/generator.h"
#include "oracles/eager_evaluator.h"
#include "oracles/judge.h"
#include "oracles/reference.h"
#include "program/catalogue.h"
#include "program/edits.h"
#include "program/error.h"
#include "reducers/reduce.h"
#include "tests/support/programs.h"

namespace conformance {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Variant, DiffersFromEagerAndRaisesNoAlarm) {
  const auto evaluator = make_eager_evaluator();
  Generator generator({}, *evaluator);
  const auto backend = make_variant_backend({});
  constexpr int cases = 1000;
  int differing = 0;
  int passed = 0;
  for (int index = 0; index < cases; ++index) {
    const Program program = generator.generate(1, index);
    const Outcome outcome = backend->run(program);
    const Judgement judgement = judge(program, outcome);
    EXPECT_FALSE(is_failure(judgement.verdict)) << "case " << index << ": " << judgement.detail;
    differing += outcome.compiled != run_reference(program);
    passed += judgement.verdict == Verdict::Pass;
  }
  EXPECT_GT(differing, cases / 3);
  // About 16 are inconclusive, give or take 4 with each change to the generator's draws.
  EXPECT_GE(passed, cases * 97 / 100);
}

TEST(Variant, RaisesNoAlarmOnDerivedOperatorsOrLayers) {
  const auto evaluator = make_eager_evaluator();
  const auto backend = make_variant_backend({});
  for (const auto& [profile, cases] : {std::pair{"opinfo", 400}, {"layers", 120}}) {
    Generator generator({profile}, *evaluator);
    int passed = 0;
    for (int index = 0; index < cases; ++index) {
      const Program program = generator.generate(1, index);
      const Judgement judgement = judge(program, backend->run(program));
      EXPECT_FALSE(is_failure(judgement.verdict)) << profile << index << ": " << judgement.detail;
      passed += judgement.verdict == Verdict::Pass;
    }
    EXPECT_GE(passed, cases * 9 / 10) << profile;
  }
}

TEST(Variant, AFaultInADerivedOperatorIsFoundAndReduced) {
  const auto evaluator = make_eager_evaluator();
  for (const std::string op : {"renorm", "batch_norm", "upsample_bilinear2d"}) {
    const auto backend = make_variant_backend({{"error", op}});
    const auto fails = [&](const Program& program) {
      return judge(program, backend->run(program)).verdict == Verdict::Mismatch;
    };
    Generator generator({"opinfo", {op, "sin", "mul", "sum"}}, *evaluator);
    Program program;
    int index = 0;
    do {
      ASSERT_LT(index, 100) << op;
      program = generator.generate(1, index++);
    } while (operator_count(program) < 4 || !fails(program));
    reduce(program, Depth::Structure, {.trace = trace_reference, .still_fails = fails});
    ASSERT_EQ(operator_count(program), 1) << op;
    EXPECT_EQ(find_operator(program.functions[0].body[0].op), find_operator(op));
  }
}

TEST(Variant, PlantsEachFaultInItsOwnPrecision) {
  const struct {
    Switches options;
    DType dtype;
    Verdict verdict;
  } rows[] = {
      {{{"error", "sin"}}, DType::Float32, Verdict::Mismatch},
      {{{"error", "sin"}}, DType::Complex64, Verdict::Mismatch},
      {{{"error", "sin"}}, DType::Float64, Verdict::Pass},
      {{{"error", "cos"}}, DType::Float32, Verdict::Pass},
      {{{"round_literals", "true"}}, DType::Float64, Verdict::Mismatch},
      {{{"round_literals", "true"}}, DType::Float32, Verdict::Pass},
      {{{"round_literals", "false"}}, DType::Float64, Verdict::Pass},
  };
  for (const auto& row : rows) {
    const Program program = testing::single_call(
        {{"x", testing::vector_of(row.dtype, {0.5, 2.0})}},
        {{{"a"}, "sin", {variable("x")}}, {{"y"}, "mul", {variable("a"), literal(0.1)}}}, {"y"});
    EXPECT_EQ(judge(program, make_variant_backend(row.options)->run(program)).verdict, row.verdict)
        << row.options.begin()->first << " in " << name_of(row.dtype);
  }
}

TEST(Variant, RefusesBadOptions) {
  EXPECT_THAT([] { make_variant_backend({{"error", "sine"}}); },
              ThrowsMessage<UserError>(HasSubstr("no operator 'sine'")));
  EXPECT_THAT([] { make_variant_backend({{"round_literals", "1"}}); },
              ThrowsMessage<UserError>(HasSubstr("expected true or false")));
}

}  // namespace
}  // namespace conformance
