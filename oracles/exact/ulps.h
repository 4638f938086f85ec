#pragma once

#include <complex>
#include <optional>
#include <string_view>
#include <vector>

#include "oracles/exact/functions.h"
#include "program/dtype.h"

namespace conformance {

/// The error that the accuracy suite allows, in units of the last place of the result's modulus.
inline constexpr double allowed_ulps = 4;

/// The values that each part of the plane's points takes, ascending from -inf to inf: zeros of both
/// signs, the dtype's extremes, and the places where formulas lose range or digits.
std::vector<double> plane_axis(DType dtype);

/// The error of `result` as `function(z)` in complex64 or complex128. It is infinite for a wrong
/// special value or sign of zero, and absent where the function has no defined value.
std::optional<double> error_in_ulps(std::string_view function, DType dtype, std::complex<double> z,
                                    Exact exact, std::complex<double> result);

}  // namespace conformance
