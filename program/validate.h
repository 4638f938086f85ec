#pragma once

#include <cstddef>
#include <cstdint>

#include "program/program.h"

namespace conformance {

inline constexpr std::size_t max_rank = 16;
inline constexpr std::int64_t max_tensor_elements = std::int64_t{1} << 26;

/// Checks all that can be checked without running: names are identifiers, unique and defined before
/// use, operators are known, and views lie within their storages. Throws UserError.
void validate(const Program& program);

}  // namespace conformance
