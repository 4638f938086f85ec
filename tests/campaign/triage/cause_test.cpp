#include "campaign/triage/cause.h"

#include <cmath>

#include <gtest/gtest.h>

#include "program/files.h"
#include "program/json/results.h"
#include "tests/support/programs.h"

namespace conformance {
namespace {

Judgement crash(Failure failure) {
  return {.verdict = Verdict::Crash, .failure = std::move(failure)};
}

Judgement mismatch(Check check) {
  return {.verdict = Verdict::Mismatch, .discrepancy = Discrepancy{.check = check}};
}

TEST(Cause, ALogTellsOfAnErrorOnlyInItsOwnWords) {
  const Failure failure{"AcceleratorError", "CUDA error: misaligned address in kernel.py at 0x10"};
  EXPECT_TRUE(
      tells_of("AcceleratorError: CUDA error: misaligned address\nin /a/b.py at 0x7f", failure));
  EXPECT_FALSE(tells_of("AcceleratorError: CUDA error: device-side assert triggered", failure));
  EXPECT_FALSE(tells_of("KeyError: CUDA error: misaligned address in kernel.py at 0x10", failure));
}

TEST(Cause, ErrorsOfOneCauseAreGrouped) {
  const std::pair<Failure, Failure> pairs[] = {
      {{"KeyError", "torch.complex128", "common.py:cpp_argdefs"},
       {"KeyError", "torch.complex64", "cpp.py:to_dtype"}},
      {{"AssertionError", "expected size 3==3, stride 1==4 at dim=0", "a.py:f"},
       {"AssertionError", "expected size 17==17, stride 2==68 at dim=2\nsee the docs", "a.py:f"}},
      {{"RuntimeError", "shape '[2, 3]' is invalid for input of size 8"},
       {"RuntimeError", "shape '[5]' is invalid for input of size 12"}},
      {{"RuntimeError", "shape '[1, 2]' is invalid for input of size 1"},
       {"RuntimeError", "shape '[s77, s27, 2]' is invalid for input of size s27*s77"}},
      {{"RuntimeError", "shape '[u0, 2]' is invalid for input of size u0"},
       {"RuntimeError", "shape '[s77 - 1, s77//2]' is invalid for input of size 2*s77**2"}},
      {{"RuntimeError", "modified: [torch.DoubleTensor [2]] is at version 1"},
       {"RuntimeError", "modified: [CPUComplexFloatType [3, 4]] is at version 2"}},
      {{"TypeError", "cannot lower (0.5-2j) for L['z']"},
       {"TypeError", "cannot lower (1e+20+1j) for L['w']"}},
      {{"AssertionError", "(FakeTensor(..., size=(2,), dtype=torch.int64), zf7, FakeTen", "a.py:f"},
       {"AssertionError", "(s4, FakeTensor(..., size=()), zf7) can only be of (<cla", "a.py:f"}},
  };
  for (const auto& [left, right] : pairs) {
    EXPECT_EQ(error_signature(crash(left)), error_signature(crash(right)));
  }
}

TEST(Cause, ErrorsOfTwoCausesAreNot) {
  const std::pair<Failure, Failure> pairs[] = {
      {{"IndexError", "list index out of range", "lowering.py:rev"},
       {"IndexError", "list index out of range", "ir.py:get_stride"}},
      {{"AttributeError", "'complex' object has no attribute 'get_name'"},
       {"AttributeError", "'complex' object has no attribute 'dtype'"}},
      {{"KeyError", "torch.complex64"}, {"AssertionError", "torch.complex64"}},
      {{"AssertionError", "(FakeTensor(..., dtype=torch.int64), 2) can only be", "a.py:f"},
       {"AssertionError", "(FakeTensor(..., dtype=torch.int64), 2) must not alias", "b.py:g"}},
  };
  for (const auto& [left, right] : pairs) EXPECT_FALSE(same_failure(crash(left), crash(right)));
}

TEST(Cause, ALostErrorIsKnownByEagersMessage) {
  const auto lost = [](const std::string& message) {
    Finding finding{.judgement = mismatch(Check::LostError)};
    finding.judgement.detail = "nothing is raised where eager raises RuntimeError: " + message;
    return cause_of(finding);
  };
  const std::string overflow = lost("value cannot be converted to type float without overflow");
  EXPECT_EQ(overflow,
            lost("value cannot be converted to type c10::complex<float> without overflow"));
  EXPECT_NE(overflow, lost("ZeroDivisionError"));
}

/// torch.compile raised these errors. Their causes are model-labelled.
TEST(Cause, SavedErrorsAreGroupedByTheirCauses) {
  const std::vector<JsonNode> errors = JsonNode::parse(read_file(SAVED_ERRORS)).items();
  ASSERT_FALSE(errors.empty());
  for (const JsonNode& left : errors) {
    for (const JsonNode& right : errors) {
      EXPECT_EQ(
          same_failure(crash(read_failure(left["failure"])), crash(read_failure(right["failure"]))),
          left.text("cause") == right.text("cause"))
          << left["failure"].text("message") << '\n'
          << right["failure"].text("message");
    }
  }
}

TEST(Cause, AWrongValueMayOnlyMoveUpstream) {
  EXPECT_TRUE(same_failure(mismatch(Check::Gradient), mismatch(Check::Value)));
  EXPECT_TRUE(same_failure(mismatch(Check::Value), mismatch(Check::DType)));
  EXPECT_FALSE(same_failure(mismatch(Check::Value), mismatch(Check::Gradient)));
  EXPECT_FALSE(same_failure(mismatch(Check::Value), mismatch(Check::Strides)));
  EXPECT_FALSE(same_failure(mismatch(Check::DType), mismatch(Check::Value)));
  EXPECT_FALSE(same_failure(mismatch(Check::Alias), mismatch(Check::Value)));
  EXPECT_FALSE(same_failure(mismatch(Check::Value), crash({"signal", "Aborted"})));
}

TEST(Cause, DeathsAreToldApartByTheirProgramsAndNotTheirSignals) {
  const auto cause = [](const char* op, const char* signal) {
    return cause_of({.program = testing::single_call({{"x", testing::vector_of(DType::Int8, {1})}},
                                                     {{{"y"}, op, {variable("x")}}}, {"y"}),
                     .judgement = crash({"signal", signal})});
  };
  EXPECT_EQ(cause("neg", "Aborted"), cause("neg", "Floating point exception"));
  EXPECT_NE(cause("neg", "Aborted"), cause("abs", "Aborted"));
}

Finding wrong_in(const char* op, Check check) {
  return {.program = testing::single_call({{"x", testing::vector_of(DType::Complex64, {1})}},
                                          {{{"y"}, op, {variable("x")}}}, {"y"}),
          .judgement = mismatch(check)};
}

TEST(Cause, AnIdiomOutweighsTheOperators) {
  const auto cause = [](const char* op, Idiom idiom) {
    Finding finding = wrong_in(op, Check::Value);
    finding.program.functions[0].body[0].idiom = idiom;
    return cause_of(finding);
  };
  EXPECT_EQ(cause("neg", Idiom::Lambda), cause("abs", Idiom::Lambda));
  EXPECT_NE(cause("neg", Idiom::Lambda), cause("neg", Idiom::Star));
}

TEST(Cause, ACulpritWithItsSymptomIsOneCauseUnlessItIsBroad) {
  const auto cause = [](const char* op, Part culprit, Check check = Check::Value) {
    Finding finding = wrong_in(op, check);
    finding.culprit = std::move(culprit);
    return cause_of(finding);
  };
  EXPECT_EQ(cause("sinh", {"exp"}), cause("cosh", {"exp"}));
  EXPECT_EQ(cause("sinh", {"exp"}), cause("sinh", {"exp"}, Check::Gradient));
  EXPECT_NE(cause("sinh", {"exp"}), cause("sinh", {"div"}));
  EXPECT_NE(cause("sinh", {"exp"}), cause("sinh", {"exp"}, Check::Strides));
  const Part fusion{.name = "fusion", .broad = true};
  EXPECT_NE(cause("sinh", fusion), cause("cosh", fusion));
  EXPECT_NE(cause("sinh", fusion, Check::Shape), cause("cosh", fusion, Check::Shape));
  EXPECT_EQ(cause("sinh", fusion, Check::Strides), cause("cosh", fusion, Check::Strides));
}

TEST(Cause, PrecisionTellsOnlyWrongValuesApart) {
  const auto cause = [](DType dtype, Check check) {
    return cause_of({.program = testing::single_call({{"x", testing::vector_of(dtype, {1})}},
                                                     {{{"y"}, "exp", {variable("x")}}}, {"y"}),
                     .judgement = mismatch(check),
                     .culprit = Part{"exp"}});
  };
  EXPECT_NE(cause(DType::Float32, Check::Value), cause(DType::Float64, Check::Value));
  EXPECT_EQ(cause(DType::Float32, Check::Alias), cause(DType::Float64, Check::Alias));
}

TEST(Cause, AMissingCopyIsOneSymptomWhicheverMemoryIsShared) {
  const auto symptom = [](Check check, bool misses_copy) {
    Judgement judgement = mismatch(check);
    judgement.discrepancy->misses_copy = misses_copy;
    return symptom_of(judgement);
  };
  EXPECT_EQ(symptom(Check::Alias, true), symptom(Check::SharedOutputs, true));
  EXPECT_NE(symptom(Check::Alias, true), symptom(Check::Alias, false));
}

TEST(Cause, OfABystanderOnlyItsKindCounts) {
  const auto cause = [](const char* op, bool is_bystander) {
    Finding finding = wrong_in(op, Check::Strides);
    if (is_bystander) finding.bystanders = {op};
    return cause_of(finding);
  };
  EXPECT_NE(cause("neg", false), cause("abs", false));
  EXPECT_EQ(cause("neg", true), cause("abs", true));
  EXPECT_EQ(cause("t", true), cause("diagonal", true));
  EXPECT_NE(cause("t", true), cause("neg", true));
  EXPECT_NE(cause("neg_", true), cause("neg", true));
}

TEST(Cause, ALossOfPrecisionStaysSlightWhereTermsCancel) {
  const auto cause = [](std::vector<WrongElement> elements) {
    Finding finding = wrong_in("mul", Check::Value);
    finding.culprit = Part{"mul"};
    finding.judgement.discrepancy->elements = std::move(elements);
    return cause_of(finding);
  };
  const WrongElement slight{1, 2.0, 2.0002, 2.0};
  EXPECT_EQ(cause({slight}), cause({{0, 0.0, 2e-5, 0.0}, slight}));
  EXPECT_NE(cause({slight}), cause({{0, 0.0, 1.0, 0.0}, slight}));
}

TEST(Cause, ABitThatAnyOperatorShowsIsTheCauseOfAnySymptomButADeath) {
  const auto cause = [](const char* op, Judgement judgement, bool is_bystander = true) {
    Finding finding = wrong_in(op, Check::Value);
    finding.program.tensors[0].neg = true;
    finding.judgement = std::move(judgement);
    if (is_bystander) finding.bystanders = {op};
    return causes_of(finding).front();
  };
  const std::string wrong = cause("neg", mismatch(Check::Value));
  EXPECT_EQ(wrong, cause("abs", crash({"LinAlgError", "not positive-definite"})));
  EXPECT_NE(wrong, cause("neg", crash({"signal", "Segmentation fault"})));
  EXPECT_NE(wrong, cause("neg", mismatch(Check::Value), /*is_bystander=*/false));
}

TEST(Cause, ABugCoversOnlyItsOwnSymptomAndMilderOnes) {
  const auto wrong_by = [](double factor, Check check = Check::Value) {
    Judgement judgement = mismatch(check);
    judgement.discrepancy->elements = {{0, 2.0, 2.0 * factor, 2.0}};
    return judgement;
  };
  EXPECT_TRUE(covers_symptom(wrong_by(0), wrong_by(1.001)));
  EXPECT_TRUE(covers_symptom(wrong_by(0), wrong_by(2, Check::Gradient)));
  EXPECT_FALSE(covers_symptom(wrong_by(1.001), wrong_by(0)));
  EXPECT_FALSE(covers_symptom(wrong_by(1.001), wrong_by(NAN)));
  EXPECT_FALSE(covers_symptom(wrong_by(0), mismatch(Check::Shape)));
  EXPECT_FALSE(covers_symptom(wrong_by(0), crash({"KeyError", "sin"})));
  EXPECT_FALSE(covers_symptom(crash({"KeyError", "sin"}), crash({"signal", "Aborted"})));
}

/// Ids are stored and quoted, so the hash cannot change. This is XXH64's published empty input.
TEST(Cause, TheDigestIsFixed) { EXPECT_EQ(digest_of(""), "ef46db3751d8e999"); }

}  // namespace
}  // namespace conformance
