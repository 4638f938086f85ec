#include "campaign/bisection/search.h"

#include <algorithm>
#include <iterator>
#include <set>

namespace conformance {

CommitSearch::CommitSearch(std::vector<std::vector<std::size_t>> parents)
    : parents_(std::move(parents)), possible_(parents_.size(), true), skipped_(parents_.size()) {}

std::optional<std::size_t> CommitSearch::next() const {
  const std::vector<std::size_t> commits = candidates();
  // A commit's weight is the number of candidates that would be left if it were bad.
  std::vector<std::size_t> weights(parents_.size());
  // Commits near one that does not build seldom do, so a skipped one repels the search as the ends
  // do. Without any, the commit that is furthest from both ends halves the candidates.
  std::set<std::size_t> walls = {0, commits.size()};
  for (const std::size_t commit : commits) {
    const std::vector<std::size_t>& parents = parents_[commit];
    weights[commit] = parents.size() > 1 ? std::ranges::count(ancestry(commit), true)
                                         : 1 + (parents.empty() ? 0 : weights[parents[0]]);
    if (skipped_[commit]) walls.insert(weights[commit]);
  }
  std::optional<std::size_t> best;
  std::size_t most_room = 0;
  for (const std::size_t commit : commits) {
    if (skipped_[commit] || commit == commits.back()) continue;
    const auto above = walls.lower_bound(weights[commit]);
    const std::size_t room =
        std::min(*above - weights[commit], weights[commit] - *std::prev(above));
    if (best && room <= most_room) continue;
    best = commit;
    most_room = room;
  }
  return best;
}

void CommitSearch::mark_good(std::size_t commit) {
  const std::vector<bool> good = ancestry(commit);
  for (std::size_t index = 0; index <= commit; ++index) {
    if (good[index]) possible_[index] = false;
  }
}

void CommitSearch::mark_bad(std::size_t commit) { possible_ = ancestry(commit); }

std::vector<std::size_t> CommitSearch::candidates() const {
  std::vector<std::size_t> commits;
  for (std::size_t index = 0; index < possible_.size(); ++index) {
    if (possible_[index]) commits.push_back(index);
  }
  return commits;
}

std::vector<bool> CommitSearch::ancestry(std::size_t commit) const {
  std::vector<bool> reached(parents_.size());
  reached[commit] = true;
  for (std::size_t index = commit + 1; index-- > 0;) {
    if (!reached[index]) continue;
    for (const std::size_t parent : parents_[index]) reached[parent] = possible_[parent];
  }
  return reached;
}

}  // namespace conformance
