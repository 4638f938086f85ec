#pragma once

#include <cstdint>
#include <string_view>

#include "program/program.h"

namespace conformance {

/// Reads a program in the Python-like notation of suites, which docs/suites.md describes. `seed`
/// decides its random data. Cotangents are placeholders for `fit_cotangents`. Throws UserError.
Program read_notation(std::string_view text, std::uint64_t seed);

}  // namespace conformance
