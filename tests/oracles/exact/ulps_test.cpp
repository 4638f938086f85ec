#include "oracles/exact/ulps.h"

#include <cmath>
#include <limits>

#include <gtest/gtest.h>

namespace conformance {
namespace {

using Complex = std::complex<double>;
constexpr double infinity = std::numeric_limits<double>::infinity();

std::optional<double> error_of(std::string_view function, Complex z, Complex result) {
  return error_in_ulps(function, DType::Complex64, z, exact_value(function, z), result);
}

TEST(Ulps, AreMeasuredAgainstTheModulus) {
  const double ulp_of_two = 0x1p-22;
  EXPECT_EQ(error_of("sqrt", {-4, 0}, {0, 2}), 0);
  EXPECT_EQ(error_of("sqrt", {-4, 0}, {3 * ulp_of_two, 2 + 4 * ulp_of_two}), 5);
}

TEST(Ulps, CutsZerosAndInfinitiesMustBeRight) {
  EXPECT_GT(error_of("sqrt", {-4, -0.0}, {0, 2}), 1e6);
  EXPECT_EQ(error_of("sqrt", {4, -0.0}, {2, 0.0}), infinity);
  EXPECT_EQ(error_of("log", {0, 0}, {-infinity, 0}), 0);
  EXPECT_EQ(error_of("log", {0, 0}, {-1e38, 0}), infinity);
  EXPECT_GT(error_of("log", {infinity, infinity}, {infinity, 0}), 1e6);
  EXPECT_EQ(error_of("tanh", {50, 1}, {std::nan(""), 0}), infinity);
  EXPECT_GT(error_of("abs", {1e20, 1e20}, {infinity, 0}), 1e6);
  EXPECT_EQ(error_of("exp", {100, 0}, {infinity, 0}), 0);
  EXPECT_EQ(error_of("reciprocal", {0, 0}, {1, 1}), std::nullopt);
}

TEST(Exact, Log1pAndExpm1OfATinyNumberAreThatNumber) {
  for (const Complex z : {Complex(-1e-155, -4e-308), {3e-300, 1e-200}, {1e-40, 5e-324}}) {
    for (const std::string_view function : {"log1p", "expm1"}) {
      EXPECT_EQ(Complex(exact_value(function, z)), z) << function;
    }
  }
}

/// The C library is a second opinion on MPC and on our reading of Annex G, over the whole plane.
TEST(Ulps, TheCLibraryPasses) {
  const std::pair<std::string_view, Complex (*)(const Complex&)> functions[] = {
      {"sqrt", std::sqrt}, {"exp", std::exp},     {"log", std::log},    {"sin", std::sin},
      {"cosh", std::cosh}, {"tanh", std::tanh},   {"acos", std::acos},  {"atanh", std::atanh},
      {"tan", std::tan},   {"asinh", std::asinh}, {"acosh", std::acosh}};
  const std::vector<double> axis = plane_axis(DType::Complex64);
  for (const auto& [name, function] : functions) {
    for (const double x : axis) {
      for (const double y : axis) {
        ASSERT_LE(error_of(name, {x, y}, function({x, y})), 0.01) << name << Complex(x, y);
      }
    }
  }
}

}  // namespace
}  // namespace conformance
