#pragma once

#include <cstdint>

#include "program/program.h"

namespace conformance {

/// Overwrites the program's data with what the generator avoids and a reducer or a user does not:
/// ties, cancellation, kinks, repeated indices, overflow and special values.
void harden(Program& program, std::uint64_t seed);

/// Scales the program's inexact data by a power of two between 2⁻⁴ and 2⁻³⁰.
void make_small(Program& program, std::uint64_t seed);

}  // namespace conformance
