#include "program/python/literals.h"

#include <cmath>
#include <cstdlib>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/elements.h"

namespace conformance {
namespace {

/// The shortest decimal that rounds to a finite `value` in `dtype`, with no ".0" on a whole number.
std::string digits(double value, DType dtype) {
  constexpr int float32_digits = 9;
  if (real_dtype(dtype) != DType::Float64) {
    for (int precision = 4; precision <= float32_digits; ++precision) {
      const double shorter = std::strtod(fmt::format("{:.{}g}", value, precision).c_str(), nullptr);
      if (round_to(real_dtype(dtype), shorter) == Scalar(value)) return fmt::format("{}", shorter);
    }
  }
  return fmt::format("{}", value);
}

std::string real_number(double value, DType dtype) {
  if (std::isnan(value)) return R"(float("nan"))";
  if (std::isinf(value)) return value > 0 ? R"(float("inf"))" : R"(float("-inf"))";
  const std::string text = digits(value, dtype);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

/// Python has only imaginary literals. `a + bj` is a sum, which loses a negative zero, and `-bj`
/// negates the zero real part too.
std::string complex_number(std::complex<double> value, DType dtype) {
  const double real = value.real();
  const double imag = value.imag();
  const auto is_negative_zero = [](double part) { return part == 0 && std::signbit(part); };
  if (!std::isfinite(real) || !std::isfinite(imag) || is_negative_zero(imag) ||
      (is_negative_zero(real) && imag >= 0)) {
    return fmt::format("complex({}, {})", real_number(real, dtype), real_number(imag, dtype));
  }
  if (real == 0 && std::signbit(real) == std::signbit(imag)) return digits(imag, dtype) + "j";
  return fmt::format("{} {} {}j", digits(real, dtype), imag < 0 ? '-' : '+',
                     digits(std::abs(imag), dtype));
}

}  // namespace

std::string python_number(const Scalar& value, DType dtype) {
  switch (value.category()) {
    case Category::Bool: return value.to_bool() ? "True" : "False";
    case Category::Integer: return std::to_string(value.to_int());
    case Category::Floating: return real_number(value.to_double(), dtype);
    case Category::Complex: return complex_number(value.to_complex(), dtype);
  }
  return {};
}

std::string python_string(std::string_view text) {
  // fmt's escapes (\n, \", \xHH, \uHHHH, \UHHHHHHHH) mean the same in Python.
  return fmt::format("{:?}", text);
}

std::string python_dtype(DType dtype) { return fmt::format("torch.{}", dtype); }

std::string comma_separated(std::span<const std::string> items) {
  return fmt::format("{}", fmt::join(items, ", "));
}

std::string python_tuple(const std::vector<std::string>& items) {
  return fmt::format("({}{})", fmt::join(items, ", "), items.size() == 1 ? "," : "");
}

bool is_python_keyword(std::string_view word) {
  static const std::set<std::string_view> keywords = {
      "False", "None",  "True",     "__debug__", "and",    "as",   "assert", "async",  "await",
      "break", "class", "continue", "def",       "del",    "elif", "else",   "except", "finally",
      "for",   "from",  "global",   "if",        "import", "in",   "is",     "lambda", "nonlocal",
      "not",   "or",    "pass",     "raise",     "return", "try",  "while",  "with",   "yield"};
  return keywords.contains(word);
}

}  // namespace conformance
