#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <vector>

#include "program/elements.h"

namespace conformance::envelope {

/// The judge holds every inexact value in this form; a real one has no imaginary part.
using Number = std::complex<double>;
using Numbers = std::vector<Number>;

inline constexpr double infinity = std::numeric_limits<double>::infinity();

Numbers numbers_of(const Elements& data);

/// The limits of an inexact dtype, or of its parts.
struct Precision {
  double eps;
  /// The smallest normal number; for float16, which nothing flushes, the smallest subnormal.
  double tiny;
  double max;
};

Precision precision_of(DType dtype);

inline bool is_finite(Number value) {
  return std::isfinite(value.real()) && std::isfinite(value.imag());
}

/// The larger of the finite parts: within a factor of √2 of the modulus, and much cheaper.
inline double magnitude(Number value) {
  const auto of_part = [](double part) { return std::isfinite(part) ? std::abs(part) : 0.0; };
  return std::max(of_part(value.real()), of_part(value.imag()));
}

/// The larger difference of parts. A non-finite part is at no distance from its like, and
/// infinitely far from anything else.
inline double distance(Number left, Number right) {
  const auto of_parts = [](double a, double b) {
    if (a == b || (std::isnan(a) && std::isnan(b))) return 0.0;
    return std::isnan(a - b) ? infinity : std::abs(a - b);
  };
  return std::max(of_parts(left.real(), right.real()), of_parts(left.imag(), right.imag()));
}

/// How far a correct result may lie from `clean`, when jittered runs lie within `spread` of it.
inline double tolerance(Number clean, double spread, const Precision& precision) {
  return 4 * spread + precision.eps * magnitude(clean) + precision.tiny;
}

/// Both parts as the real dtype `working` holds them.
Number rounded(DType working, Number value);

}  // namespace conformance::envelope
