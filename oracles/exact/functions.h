#pragma once

#include <complex>
#include <string_view>
#include <vector>

namespace conformance {

/// Wider than any dtype in both range and precision.
using Exact = std::complex<long double>;

/// The operators of one complex argument that have an exact reference.
std::vector<std::string_view> exact_functions();

/// Whether C's Annex G, directly or through a logarithm, gives the function's values at infinities
/// and poles and the signs of its zeros. The others are defined only at ordinary points.
bool has_special_values(std::string_view function);

/// The function's value at `z`, by GNU MPC.
Exact exact_value(std::string_view function, std::complex<double> z);

}  // namespace conformance
