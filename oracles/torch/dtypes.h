#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include <c10/core/ScalarType.h>

#include "program/dtype.h"

namespace conformance::bridge {

/// In the order of `DType`.
inline constexpr std::array<c10::ScalarType, all_dtypes.size()> scalar_types = {
    c10::kBool,        c10::kByte,         c10::kChar,         c10::kShort, c10::kInt,
    c10::kLong,        c10::kHalf,         c10::kBFloat16,     c10::kFloat, c10::kDouble,
    c10::kComplexHalf, c10::kComplexFloat, c10::kComplexDouble};

inline c10::ScalarType to_torch(DType dtype) {
  return scalar_types[static_cast<std::size_t>(dtype)];
}

/// Nothing if programs have no such dtype.
inline std::optional<DType> dtype_of(c10::ScalarType type) {
  const auto* found = std::ranges::find(scalar_types, type);
  if (found == scalar_types.end()) return std::nullopt;
  return static_cast<DType>(found - scalar_types.begin());
}

}  // namespace conformance::bridge
