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

TEST(Cause, AnIdiomOrACulpritOutweighsTheOperators) {
  const auto finding = [](const char* op, Idiom idiom, const char* culprit = nullptr) {
    const Statement statement{
        .results = {"y"}, .op = op, .arguments = {variable("x")}, .idiom = idiom};
    return Finding{.program = testing::single_call({{"x", testing::vector_of(DType::Int8, {1})}},
                                                   {statement}, {"y"}),
                   .judgement = mismatch(Check::Value),
                   .culprit = culprit ? std::optional(Part{culprit}) : std::nullopt};
  };
  using enum Idiom;
  EXPECT_EQ(cause_of(finding("neg", Lambda)), cause_of(finding("abs", Lambda)));
  EXPECT_NE(cause_of(finding("neg", Lambda)), cause_of(finding("neg", Star)));
  EXPECT_EQ(cause_of(finding("sinh", Plain, "exp")), cause_of(finding("cosh", Plain, "exp")));
  EXPECT_NE(cause_of(finding("sinh", Plain, "exp")), cause_of(finding("sinh", Plain, "div")));
}

Finding wrong_in(const char* op, Check check) {
  return {.program = testing::single_call({{"x", testing::vector_of(DType::Complex64, {1})}},
                                          {{{"y"}, op, {variable("x")}}}, {"y"}),
          .judgement = mismatch(check)};
}

TEST(Cause, AMissingCopyIsOneCauseWhateverTheOperator) {
  Finding left = wrong_in("neg", Check::Alias);
  Finding right = wrong_in("abs", Check::Alias);
  EXPECT_NE(cause_of(left), cause_of(right));
  left.judgement.discrepancy->misses_copy = right.judgement.discrepancy->misses_copy = true;
  EXPECT_EQ(cause_of(left), cause_of(right));
}

TEST(Cause, TheStridesOfViewsOfResultsShareOne) {
  const auto cause = [](const char* first, const char* second, Check check) {
    Finding finding = wrong_in(first, check);
    Function& function = finding.program.functions[0];
    function.body.push_back({{"last"}, second, {variable(function.returns[0])}});
    function.returns = {"last"};
    return cause_of(finding);
  };
  EXPECT_EQ(cause("neg", "t", Check::Strides), cause("abs", "diagonal", Check::Strides));
  EXPECT_NE(cause("neg", "t", Check::Value), cause("abs", "diagonal", Check::Value));
  EXPECT_NE(cause("neg", "sin", Check::Strides), cause("abs", "sin", Check::Strides));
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

TEST(Cause, ANegBitIsACauseAndAConjInputIsNot) {
  Finding wrong = wrong_in("neg", Check::Value);
  wrong.program.tensors[0].conj = true;
  EXPECT_EQ(bit_cause_of(wrong), std::nullopt);

  Finding raising = wrong_in("abs", Check::Value);
  raising.judgement = crash({"LinAlgError", "not positive-definite"});
  wrong.program.tensors[0].neg = raising.program.tensors[0].neg = true;
  ASSERT_TRUE(bit_cause_of(wrong));
  EXPECT_EQ(bit_cause_of(wrong), bit_cause_of(raising));
}

TEST(Cause, ABitDoesNotExplainADeath) {
  Finding dying = wrong_in("neg", Check::Value);
  dying.program.tensors[0].neg = true;
  dying.judgement = crash({"signal", "Segmentation fault"});
  EXPECT_EQ(bit_cause_of(dying), std::nullopt);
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
