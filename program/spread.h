#pragma once

#include <cstdint>

#include "program/elements.h"

namespace conformance {

/// More elements than this are large. They are not worth reading, in a case or in a report.
inline constexpr std::int64_t max_small_elements = 8200;

/// A recipe for any number of elements, which lie evenly and in no order in [low, high).
struct Spread {
  /// Seeds are below this, and so many numbers come before one repeats.
  static constexpr std::int64_t period = std::int64_t{1} << 24;

  std::int64_t seed = 0;
  double low = 0;
  double high = 1;

  bool is_valid() const { return -period <= low && low < high && high <= period; }

  /// docs/format.md has the formula, and reports/script/data.cpp prints it.
  Elements elements(DType dtype, std::int64_t count) const;

  friend bool operator==(const Spread&, const Spread&) = default;
};

}  // namespace conformance
