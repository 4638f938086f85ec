#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "program/dtype.h"
#include "program/scalar.h"

namespace conformance {

/// An expression whose value is exactly `value`: `2.0`, `float("inf")`, `0.5 - 2j`. The parts of a
/// number that is about to be stored as `dtype` get only the digits which that dtype needs.
std::string python_number(const Scalar& value, DType dtype = DType::Complex128);

std::string python_string(std::string_view text);
std::string python_dtype(DType dtype);

/// `a, b`.
std::string comma_separated(std::span<const std::string> items);

/// `()`, `(a,)` or `(a, b)`.
std::string python_tuple(const std::vector<std::string>& items);

/// Whether Python cannot have this word as the name of a variable, an attribute or an argument.
bool is_python_keyword(std::string_view word);

}  // namespace conformance
