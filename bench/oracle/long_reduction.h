#pragma once

#include <cstdint>

#include "program/program.h"

namespace conformance {

/// A program with one sum, product or normalisation of up to 65,536 terms, and often its backward.
/// The data is of the kinds that make errors add up: equal, periodic, sorted, or far from zero.
Program long_reduction(std::uint64_t seed);

}  // namespace conformance
