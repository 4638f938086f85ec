#include "reports/severity.h"

#include <limits>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "corpus/notation/notation.h"

namespace conformance {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

Finding failing(Judgement judgement, const std::string& data = "float32, [1]",
                const std::string& factor = "2") {
  return {.program =
              read_notation("def fn(x):\n  return x * " + factor + "\nfn(values(" + data + "))", 0),
          .judgement = std::move(judgement)};
}

Judgement wrong(double eager, double compiled) {
  return {Verdict::Mismatch, "", 0, Discrepancy{.elements = {{0, eager, compiled, eager}}}};
}

Judgement crash(const std::string& type) { return {Verdict::Crash, "", 0, {}, Failure{type}}; }

Judgement mismatch(Check check) { return {Verdict::Mismatch, "", 0, Discrepancy{check}}; }

TEST(Severity, ValuesAreExtremeOnlyIfTheProgramNeedsSuch) {
  EXPECT_EQ(severity_of(failing(wrong(2, infinity))), Severity::Silent);
  EXPECT_EQ(severity_of(failing(wrong(infinity, 2))), Severity::Extreme);
  EXPECT_EQ(severity_of(failing(wrong(2, 3), "float32, [1, nan]")), Severity::Extreme);
  EXPECT_EQ(severity_of(failing(wrong(2, 3), "float32, [1e30]")), Severity::Extreme);
  EXPECT_EQ(severity_of(failing(wrong(2, 3), "float64, [1e30]")), Severity::Silent);
  EXPECT_EQ(severity_of(failing(wrong(2, 3), "float16, [1000]")), Severity::Silent);
  EXPECT_EQ(severity_of(failing(wrong(2, 3), "float32, [1]", "1e-40")), Severity::Extreme);
  EXPECT_EQ(severity_of(failing(mismatch(Check::DType), "float32, [nan]")), Severity::Silent);
  Finding unreduced = failing(wrong(2, 3), "float32, [1, nan]");
  unreduced.unreduced = true;
  EXPECT_EQ(severity_of(unreduced), Severity::Silent);
}

TEST(Severity, RanksAsMaintainersDo) {
  const std::pair<std::string, Judgement> worst_last[] = {
      {"strides", mismatch(Check::Strides)}, {"lost error", mismatch(Check::LostError)},
      {"extreme", wrong(infinity, 0)},       {"crash", crash("KeyError")},
      {"hang", {Verdict::Timeout}},          {"death", crash("signal")},
      {"slight", wrong(1, 1 + 1e-9)},        {"silent", wrong(1, 2)}};
  std::vector<Finding> findings;
  for (const auto& [id, judgement] : worst_last) findings.emplace_back(failing(judgement)).id = id;
  findings.front().hits = 100;
  rank(findings);
  std::vector<std::string> ids;
  for (const Finding& finding : findings) ids.push_back(finding.id);
  EXPECT_THAT(ids, ::testing::ElementsAre("silent", "slight", "death", "hang", "crash", "extreme",
                                          "lost error", "strides"));
}

}  // namespace
}  // namespace conformance
