#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <optional>

namespace conformance {

/// The sites from `begin` up to `end`, of those at which an edit can be made.
struct SiteRange {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// Delta debugging over the sites of one edit, to a program or to a script: all at once, then
/// halves, down to single sites. Its result does not depend on the window.
template <typename Candidate>
struct Sweep {
  /// Of the best so far.
  std::function<std::size_t()> count_sites;
  /// The best so far, edited; nothing if that is not worth a test.
  std::function<std::optional<Candidate>(SiteRange)> prepare;
  /// Tests the first candidate, and if that keeps the failure makes it the best. Otherwise the
  /// others are next, so other jobs can start on them.
  std::function<bool(std::deque<Candidate>&)> attempt;
  /// How many candidates to have ready.
  std::size_t window = 1;

  /// Returns whether there is a new best.
  bool run() const {
    bool progress = false;
    const std::size_t count = count_sites();
    for (Cursor cursor{count, count}; find(cursor); cursor.count = count_sites()) progress = true;
    return progress;
  }

  /// For sites that exclude each other: takes the first that keeps the failure.
  bool choose() const {
    Cursor cursor{count_sites(), 1};
    return find(cursor);
  }

 private:
  struct Cursor {
    std::size_t count = 0;
    std::size_t chunk = 0;
    std::size_t begin = 0;

    /// Moves on to smaller chunks at the end of the sites. False if there are none.
    bool settle() {
      for (; chunk > 0 && begin >= count; begin = 0) chunk = chunk == 1 ? 0 : (chunk + 1) / 2;
      return chunk > 0;
    }
  };

  /// Leaves the cursor at the sites that were taken.
  bool find(Cursor& cursor) const {
    std::deque<Candidate> candidates;
    std::deque<Cursor> places;
    for (;; candidates.pop_front(), places.pop_front()) {
      for (; candidates.size() < window && cursor.settle(); cursor.begin += cursor.chunk) {
        if (auto candidate = prepare({cursor.begin, cursor.begin + cursor.chunk})) {
          candidates.push_back(*std::move(candidate));
          places.push_back(cursor);
        }
      }
      if (candidates.empty()) return false;
      if (attempt(candidates)) {
        cursor = places.front();
        return true;
      }
    }
  }
};

}  // namespace conformance
