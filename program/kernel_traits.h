#pragma once

namespace conformance {

/// What may differ between two correct implementations of a kernel. The kinds from `Rounded` on
/// round their results.
enum class Arithmetic {
  /// Makes a view or changes metadata, so there is nothing to follow.
  View,
  /// Only calls other kernels, which are followed instead.
  Open,
  /// Copies and converts elements.
  Move,
  /// Draws random numbers. From equal seeds they are equal.
  Random,
  /// Exact, but for the signs of zeros in a complex result.
  Exact,
  /// Picks one of several values, so the sign of a zero is open.
  Selection,
  /// Orders two operands.
  Comparison,
  /// Looks for equal elements anywhere in its operands.
  Matching,
  /// Picks values and gives their indices, which a tie leaves open.
  Ranking,
  /// A few ulps of the result.
  Rounded,
  /// The error of exp(w·log z).
  Power,
  /// A few ulps of the sum of the terms' magnitudes.
  Sum,
  /// An ulp of the result for every few factors.
  Product,
  /// A few ulps of the result, from operands that are a few ulps off.
  Conditioned,
  /// As `Conditioned`, but it takes the logarithm of a sum near 1, so it errs by ulps of 1 too.
  Logarithm,
  /// As `Conditioned`, but terms may cancel inside: ulps of what it gives where they do not.
  Composite,
  /// A few ulps of the largest result, from a matrix that is a few ulps of its norm off.
  Factorization,
};

constexpr bool rounds(Arithmetic arithmetic) { return arithmetic >= Arithmetic::Rounded; }

/// Whether operands are jittered as well as results.
constexpr bool perturbs(Arithmetic arithmetic) { return arithmetic >= Arithmetic::Conditioned; }

/// Which elements of the results an element of an operand can change.
enum class Reach {
  /// Those that it is broadcast to.
  Element,
  /// As `Element`, where a mask chooses it.
  Choice,
  /// Those that turn NaN when it does.
  LikeNan,
  All,
};

/// What a kernel that is not elementwise adds up.
enum class Terms {
  Unknown,
  /// The elements of its first operand, along `dim`.
  Listed,
  /// The products of the rows and the columns of its last two tensors.
  Products,
  /// Values that it adds to the result one by one, rounding each time to the result's dtype.
  Scattered,
  /// Squared distances from a mean.
  Deviations,
};

struct KernelTraits {
  Arithmetic arithmetic = Arithmetic::Composite;
  Reach reach = Reach::All;
  /// The first argument gives the result a shape or a place, and its values are not read.
  bool ignores_self = false;
  /// Bit i is set if nothing defines result i: uninitialised memory, or a factor's sign or phase.
  unsigned undefined_results = 0;
  Terms terms = Terms::Unknown;

  bool elementwise() const { return reach == Reach::Element || reach == Reach::Choice; }
};

inline constexpr unsigned all_results = ~0U;

}  // namespace conformance
