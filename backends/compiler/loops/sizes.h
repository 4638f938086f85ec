#pragma once

#include <algorithm>
#include <cstdint>

#include "backends/compiler/ir/size.h"

namespace conformance::compiler::loops {

constexpr std::int64_t divide_up(std::int64_t value, std::int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

/// True only if it holds for every value of the symbols, none of which is negative.
inline bool is_nonnegative(const Size& size) {
  return size.constant() >= 0 &&
         std::ranges::all_of(size.terms(), [](const auto& term) { return term.coefficient > 0; });
}

/// Whether `size` is a known number, and no more than `limit`.
inline bool is_at_most(const Size& size, std::int64_t limit) {
  return size.is_constant() && size.constant() <= limit;
}

/// A stand-in for heuristics, which take every symbol to be fairly large.
inline double estimate(const Size& size) {
  constexpr double typical_symbol = 256;
  double sum = size.constant();
  for (const Size::Term& term : size.terms()) {
    double value = term.coefficient;
    for (std::size_t factor = 0; factor < term.symbols.size(); ++factor) value *= typical_symbol;
    sum += value;
  }
  return sum;
}

/// `sizes` without its ones.
inline Sizes squeeze(Sizes sizes) {
  std::erase(sizes, Size(1));
  return sizes;
}

}  // namespace conformance::compiler::loops
