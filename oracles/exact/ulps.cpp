#include "oracles/exact/ulps.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace conformance {
namespace {

constexpr double wrong = std::numeric_limits<double>::infinity();

template <typename Real>
std::vector<double> axis_of() {
  using Limits = std::numeric_limits<Real>;
  const Real epsilon = Limits::epsilon();
  const Real overflow = std::log(Limits::max());
  std::vector<Real> magnitudes = {
      // The ends of the range, and where squares leave it.
      0, 3 * Limits::denorm_min(), Real(1.7) * Limits::min(), std::sqrt(Limits::min()) / 11,
      13 * std::sqrt(Limits::max()), Real(0.9) * Limits::max(), Limits::infinity(),
      // Where 1 + z and 1 + z * z lose z, or lose 1.
      epsilon / 7, std::sqrt(epsilon) / 3, Real(0.0031), 23, 1013, 3 / std::sqrt(epsilon),
      7 / epsilon,
      // The branch points, and the unit circles around 0 and -1.
      Real(0.2), Real(0.4), Real(0.6), Real(0.8), 1 - epsilon, 1, 1 + epsilon, Real(1.2), 2,
      // Poles and zeros of the periodic functions; where exp overflows before its products do.
      std::numbers::pi_v<Real> / 2, std::numbers::pi_v<Real>, Real(7.3), overflow / 2 + 1,
      overflow + Real(0.2)};
  std::ranges::sort(magnitudes);
  std::vector<double> axis(2 * magnitudes.size());
  for (std::size_t index = 0; index < magnitudes.size(); ++index) {
    axis[magnitudes.size() + index] = magnitudes[index];
    axis[magnitudes.size() - 1 - index] = -magnitudes[index];
  }
  return axis;
}

bool is_finite(auto z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

template <typename Real>
double ulps_of(bool special_values, std::complex<double> z, Exact exact,
               std::complex<double> result) {
  using Limits = std::numeric_limits<Real>;
  // An overflow counts as one step past the largest number, so that narrowly missing it is small.
  const long double edge = std::ldexp(1.0L, Limits::max_exponent);
  const bool has_nan = std::isnan(exact.real()) || std::isnan(exact.imag());
  // Annex G leaves signs open beside a NaN, and where the angle of the argument's image is unknown.
  const bool signs_open = has_nan || (std::isinf(z.real()) && std::isinf(z.imag()));

  long double squared_error = 0;
  long double squared_modulus = 0;
  for (auto [want, got] : {std::pair<long double, long double>(exact.real(), result.real()),
                           std::pair<long double, long double>(exact.imag(), result.imag())}) {
    // Editions of the standard differ on whether a zero beside a NaN survives.
    if (std::isnan(got) && (std::isnan(want) || (has_nan && want == 0))) continue;
    if (std::isnan(got) || std::isnan(want)) return wrong;
    if (signs_open && (want == 0 || has_nan)) got = std::copysign(got, want);
    if (special_values && want == 0 && got == 0 && std::signbit(want) != std::signbit(got)) {
      return wrong;
    }
    if (std::isinf(want)) {
      if (got != want) return wrong;
      continue;
    }
    squared_modulus += std::pow(std::min(std::abs(want), edge), 2);
    squared_error += std::pow(std::clamp(want, -edge, edge) - std::clamp(got, -edge, edge), 2);
  }
  const long double modulus = std::max<long double>(std::sqrt(squared_modulus), Limits::min());
  const long double ulp = std::ldexp(1.0L, std::ilogb(modulus)) * Limits::epsilon();
  return static_cast<double>(std::sqrt(squared_error) / ulp);
}

}  // namespace

std::vector<double> plane_axis(DType dtype) {
  return dtype == DType::Complex64 ? axis_of<float>() : axis_of<double>();
}

std::optional<double> error_in_ulps(std::string_view function, DType dtype, std::complex<double> z,
                                    Exact exact, std::complex<double> result) {
  const bool special_values = has_special_values(function);
  if (!special_values && !(is_finite(z) && is_finite(exact))) return std::nullopt;
  return (dtype == DType::Complex64 ? ulps_of<float> : ulps_of<double>)(special_values, z, exact,
                                                                        result);
}

}  // namespace conformance
