#pragma once

#include <cstddef>
#include <vector>

#include "program/dtype.h"

namespace conformance::envelope {

/// The relative errors that long sums or products add to the rounding of one operation.
struct Accumulation {
  /// For a kernel whose operands are jittered: how far they are, in effect, from the true ones.
  double in_operands = 0;
  double in_results = 0;
};

/// The terms of one sum, or the factors of one product.
using Line = std::vector<double>;

/// A sum this short errs by no more than is allowed for any one operation.
inline constexpr std::size_t short_sum = 16;

/// Makes sums and products as correct implementations do, and keeps the worst error. That of a sum
/// is relative to the sum of the terms' magnitudes.
class Trials {
 public:
  /// Sums of 16-bit floats are made in float32.
  explicit Trials(DType working) : in_double_(working == DType::Float64) {}

  Accumulation worst() const;

  /// For what is not tried: the errors of `count` operations, each as likely up as down.
  void allow_chance(std::size_t count);
  /// Likewise, of operations that tend to err one way.
  void allow_bias(std::size_t count);

  /// Forwards, backwards, and in the lanes of short and of long vectors. Pairwise sums err less.
  void add_up(Line terms);

  /// For a kernel whose terms are not to be seen. Equal or negligible operands make equal or
  /// negligible terms, so this tries the usual kinds of term, at a scale that is exact and at one
  /// that is not.
  void add_up_the_likes_of(const Line& values);

  /// Finds a variance by Welford's method.
  void take_running_mean(Line values);

  /// Unlike a sum, a product of factors near 1 errs most in pairs or in short blocks.
  void multiply(const Line& factors);

 private:
  double eps() const;
  void note(double error);
  void add_in_lanes(const Line& terms, std::size_t lanes);

  bool in_double_;
  double worst_ = 0;
  double worst_variance_ = 0;
};

}  // namespace conformance::envelope
