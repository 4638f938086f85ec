#include <algorithm>
#include <random>
#include <set>

#include <gtest/gtest.h>

#include "campaign/bisection/search.h"

namespace conformance {
namespace {

using Parents = std::vector<std::vector<std::size_t>>;

/// Returns the candidates that are left, and counts the commits that are tried.
std::vector<std::size_t> search_for(std::size_t culprit, const Parents& parents,
                                    const std::set<std::size_t>& broken, int& tries) {
  std::vector<bool> bad(parents.size());
  for (std::size_t commit = 0; commit < parents.size(); ++commit) {
    bad[commit] =
        commit == culprit ||
        std::ranges::any_of(parents[commit], [&](std::size_t it) -> bool { return bad[it]; });
  }
  CommitSearch search(parents);
  for (tries = 0; const auto next = search.next(); ++tries) {
    if (broken.contains(*next)) {
      search.skip(*next);
    } else if (bad[*next]) {
      search.mark_bad(*next);
    } else {
      search.mark_good(*next);
    }
  }
  return search.candidates();
}

Parents line_of(std::size_t length) {
  Parents parents(length);
  for (std::size_t commit = 1; commit < length; ++commit) parents[commit] = {commit - 1};
  return parents;
}

TEST(CommitSearch, HalvesALine) {
  for (std::size_t culprit = 0; culprit < 128; ++culprit) {
    int tries = 0;
    EXPECT_EQ(search_for(culprit, line_of(128), {}, tries), std::vector{culprit});
    EXPECT_EQ(tries, 7);
  }
}

TEST(CommitSearch, StepsOverAStretchThatDoesNotBuild) {
  std::set<std::size_t> broken;
  for (std::size_t commit = 400; commit < 600; ++commit) broken.insert(commit);
  int tries = 0;
  EXPECT_EQ(search_for(900, line_of(1000), broken, tries), std::vector<std::size_t>{900});
  EXPECT_LE(tries, 14);
}

TEST(CommitSearch, NeverLosesTheCulpritAmongMergesAndSkips) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    Parents parents = {{}};
    std::set<std::size_t> broken;
    for (std::size_t tip = 0; parents.size() < 40; tip = parents.size() - 1) {
      parents.push_back({random() % parents.size()});
      if (round % 2 == 1 && random() % 3 == 0) broken.insert(parents.size() - 1);
      parents.push_back({tip, parents.size() - 1});
    }
    const std::size_t culprit = random() % parents.size();
    int tries = 0;
    const std::vector<std::size_t> left = search_for(culprit, parents, broken, tries);
    EXPECT_EQ(std::ranges::count(left, culprit), 1);
    for (const std::size_t commit : left)
      EXPECT_TRUE(commit == left.back() || broken.contains(commit));
  }
}

}  // namespace
}  // namespace conformance
