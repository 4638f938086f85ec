#include "program/scalar.h"

#include <cmath>
#include <limits>

#include "program/overloaded.h"

namespace conformance {
namespace {

bool same(double left, double right) {
  if (std::isnan(left) || std::isnan(right)) return std::isnan(left) && std::isnan(right);
  return left == right && std::signbit(left) == std::signbit(right);
}

}  // namespace

std::int64_t Scalar::to_int() const {
  if (const auto* integer = std::get_if<std::int64_t>(&value_)) return *integer;
  const double real = to_double();
  if (std::isnan(real)) return 0;
  if (real >= 0x1p63) return std::numeric_limits<std::int64_t>::max();
  if (real <= -0x1p63) return std::numeric_limits<std::int64_t>::min();
  return static_cast<std::int64_t>(real);
}

std::complex<double> Scalar::to_complex() const {
  return std::visit(Overloaded{[](std::complex<double> value) { return value; },
                               [](auto value) { return std::complex(static_cast<double>(value)); }},
                    value_);
}

Scalar Scalar::to(Category category) const {
  switch (category) {
    case Category::Bool: return to_bool();
    case Category::Integer: return to_int();
    case Category::Floating: return to_double();
    case Category::Complex: return to_complex();
  }
  return *this;
}

bool operator==(const Scalar& left, const Scalar& right) {
  if (left.category() != right.category()) return false;
  if (left.category() <= Category::Integer) return left.to_int() == right.to_int();
  return same(left.to_complex().real(), right.to_complex().real()) &&
         same(left.to_complex().imag(), right.to_complex().imag());
}

}  // namespace conformance
