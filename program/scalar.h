#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <variant>

#include "program/dtype.h"

namespace conformance {

/// A Python number. Equality is exact: kinds must agree, -0.0 is not 0.0, and NaN is NaN.
class Scalar {
 public:
  using Value = std::variant<bool, std::int64_t, double, std::complex<double>>;

  Scalar() = default;
  Scalar(std::same_as<bool> auto value) : value_(value) {}
  Scalar(int value) : value_(std::int64_t{value}) {}
  Scalar(std::int64_t value) : value_(value) {}
  Scalar(double value) : value_(value) {}
  Scalar(std::complex<double> value) : value_(value) {}

  const Value& value() const { return value_; }
  Category category() const { return static_cast<Category>(value_.index()); }

  /// Conversions drop an imaginary part; `to_int` truncates and saturates, and takes NaN to 0.
  bool to_bool() const { return to_complex() != 0.0; }
  std::int64_t to_int() const;
  double to_double() const { return to_complex().real(); }
  std::complex<double> to_complex() const;
  Scalar to(Category category) const;

  friend bool operator==(const Scalar& left, const Scalar& right);

 private:
  Value value_ = std::int64_t{0};
};

}  // namespace conformance
