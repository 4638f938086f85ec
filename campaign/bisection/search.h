#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace conformance {

/// Finds the first bad one among commits, whose history may have merges. Commits are numbered so
/// that parents come before their children. The last is bad, all others are its ancestors, and
/// every parent that is left out is good.
class CommitSearch {
 public:
  explicit CommitSearch(std::vector<std::vector<std::size_t>> parents);

  /// The commit that tells the most, unless all that could tell anything have been tried.
  std::optional<std::size_t> next() const;

  void mark_good(std::size_t commit);
  void mark_bad(std::size_t commit);
  void skip(std::size_t commit) { skipped_[commit] = true; }

  /// Those that may still be the first bad one. The last is the earliest that is known to be bad.
  std::vector<std::size_t> candidates() const;

 private:
  /// The commit and its ancestors, among the candidates.
  std::vector<bool> ancestry(std::size_t commit) const;

  std::vector<std::vector<std::size_t>> parents_;
  std::vector<bool> possible_;
  std::vector<bool> skipped_;
};

}  // namespace conformance
