#include "corpus/store/store.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include "program/error.h"
#include "tests/support/programs.h"

namespace conformance {
namespace {

class StoreTest : public ::testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(folder); }

  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("store-test-" + std::to_string(getpid()));
};

Finding draft(int operators) {
  Block body(operators, {{}, "neg_", {variable("x")}});
  const Program program =
      testing::single_call({{"x", testing::vector_of(DType::Float32, {1})}}, body, {"x"});
  return {.backend = "cpu",
          .options = {{"fuse", "false"}},
          .program = program,
          .judgement = {.verdict = Verdict::Crash, .failure = Failure{"KeyError", "k"}},
          .original = program};
}

TEST_F(StoreTest, AnotherRunRepeatsOnlyUnfinishedCases) {
  {
    Store store(folder);
    for (int index = 0; index < 4; ++index) EXPECT_EQ(store.claim_case("a"), index);
    for (const int index : {0, 2, 3}) store.finish_case("a", index);
  }
  Store store(folder);
  EXPECT_EQ(store.claim_case("a"), 1);
  EXPECT_EQ(store.claim_case("a"), 4);
  EXPECT_EQ(store.claim_case("b"), 0);
}

TEST_F(StoreTest, OneCauseIsOneSuspectWithTheSmallestProgram) {
  Store store(folder);
  store.add_failure("t", std::nullopt, draft(1));
  for (const int operators : {5, 2, 7}) store.add_failure("t", "cause", draft(operators));
  EXPECT_EQ(store.backlog({"t"}), 2);
  EXPECT_FALSE(store.take_suspect({"other"}));
  EXPECT_EQ(store.take_suspect({"t"})->draft.program, draft(2).program);
}

TEST_F(StoreTest, TheGravestSuspectGoesFirst) {
  Store store(folder);
  for (int hits = 0; hits < 3; ++hits) store.add_failure("t", "frequent", draft(1), Hit::Always, 3);
  store.add_failure("t", "grave", draft(2), Hit::Always, 1);
  EXPECT_EQ(store.take_suspect({"t"})->draft.program, draft(2).program);
}

TEST_F(StoreTest, ANewCauseCanGoBeforeGraverFailuresWithoutOne) {
  Store store(folder);
  for (const int operators : {1, 2}) store.add_failure("t", {}, draft(operators), Hit::Always, 0);
  store.add_failure("t", "an error", draft(3), Hit::Always, 3);
  EXPECT_EQ(store.take_suspect({"t"})->draft.program, draft(1).program);
  for (const int operators : {3, 2}) {
    EXPECT_EQ(store.take_suspect({"t"}, true)->draft.program, draft(operators).program);
  }
}

TEST_F(StoreTest, AKnownBugWaitsUntilItIsFrequent) {
  Store store(folder);
  store.add_failure("t", "cause", draft(1));
  Suspect suspect = *store.take_suspect({"t"});
  suspect.draft.id = "abc123";
  suspect.draft.known = "tracker#7";
  store.publish(suspect, {"cause"}, true);
  EXPECT_EQ(store.unfinished({"t"}), 0);
  for (int hits = 1; hits < 8; ++hits) {
    EXPECT_FALSE(store.take_suspect({"t"}));
    store.add_failure("t", "cause", draft(1));
  }
  EXPECT_TRUE(store.take_suspect({"t"}));
}

TEST_F(StoreTest, NoHitIsLostOnTheWayToAFinding) {
  {
    Store store(folder);
    store.add_failure("t", "cause", draft(3));
    EXPECT_TRUE(store.take_suspect({"t"}));
  }
  Store store(folder);
  Suspect suspect = *store.take_suspect({"t"});
  store.add_failure("t", "cause", draft(1));
  suspect.draft.id = "abc123";
  store.publish(suspect, {"cause"}, true);
  store.add_failure("t", "cause", draft(1));
  store.add_failure("t", std::nullopt, draft(1));
  store.merge_into(*store.take_suspect({"t"}), "abc123");

  const std::vector<Finding> findings = store.findings({"t"});
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].hits, 4);
  EXPECT_EQ(findings[0].judgement, draft(3).judgement);
  EXPECT_EQ(findings[0].options, draft(3).options);
  EXPECT_TRUE(store.findings({"other"}).empty());
  EXPECT_EQ(store.backlog({"t"}), 0);
  EXPECT_EQ(store.unfinished({"t"}), 1);
  EXPECT_EQ(store.take_suspect({"t"})->draft.id, "abc123");
}

TEST_F(StoreTest, AFolderInUseIsRefused) {
  const Store first(folder);
  EXPECT_THROW(Store{folder}, UserError);
}

}  // namespace
}  // namespace conformance
