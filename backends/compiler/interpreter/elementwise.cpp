#include "backends/compiler/interpreter/elementwise.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "program/error.h"

namespace conformance::compiler {
namespace {

using Number = std::complex<double>;
using enum Primitive;

Scalar apply_to_floats(Primitive primitive, double x, double y) {
  switch (primitive) {
    case Neg: return -x;
    case Abs: return std::abs(x);
    case Floor: return std::floor(x);
    case Ceil: return std::ceil(x);
    case Round: return std::nearbyint(x);
    case Trunc: return std::trunc(x);
    case Sqrt: return std::sqrt(x);
    case Exp: return std::exp(x);
    case Exp2: return std::exp2(x);
    case Expm1: return std::expm1(x);
    case Log: return std::log(x);
    case Log2: return std::log2(x);
    case Log10: return std::log10(x);
    case Log1p: return std::log1p(x);
    case Sin: return std::sin(x);
    case Cos: return std::cos(x);
    case Tan: return std::tan(x);
    case Sinh: return std::sinh(x);
    case Cosh: return std::cosh(x);
    case Tanh: return std::tanh(x);
    case Asin: return std::asin(x);
    case Acos: return std::acos(x);
    case Atan: return std::atan(x);
    case Asinh: return std::asinh(x);
    case Acosh: return std::acosh(x);
    case Atanh: return std::atanh(x);
    case Erf: return std::erf(x);
    case Add: return x + y;
    case Sub: return x - y;
    case Mul: return x * y;
    case Div: return x / y;
    case Rem: return std::fmod(x, y);
    case Pow: return std::pow(x, y);
    case Atan2: return std::atan2(x, y);
    case Hypot: return std::hypot(x, y);
    case Copysign: return std::copysign(x, y);
    case Max: return std::isnan(y) ? y : std::max(x, y);
    case Min: return std::isnan(y) ? y : std::min(x, y);
    case Equal: return x == y;
    case Less: return x < y;
    case LessEqual: return x <= y;
    default: throw InternalError(fmt::format("{} of floats", primitive));
  }
}

Scalar apply_to_integers(Primitive primitive, __int128 x, __int128 y) {
  const auto wrap = [](__int128 value) { return static_cast<std::int64_t>(value); };
  switch (primitive) {
    case Neg: return wrap(-x);
    case Abs: return wrap(x < 0 ? -x : x);
    case Not: return wrap(~x);
    case Add: return wrap(x + y);
    case Sub: return wrap(x - y);
    case Mul: return wrap(x * y);
    // Any value will do for a zero divisor. These are what the CPU back end gives.
    case Div: return wrap(y == 0 ? x : x / y);
    case Rem: return wrap(y == 0 ? 0 : x % y);
    case Max: return wrap(std::max(x, y));
    case Min: return wrap(std::min(x, y));
    case And: return wrap(x & y);
    case Or: return wrap(x | y);
    case Xor: return wrap(x ^ y);
    case Equal: return x == y;
    case Less: return x < y;
    case LessEqual: return x <= y;
    default: throw InternalError(fmt::format("{} of integers", primitive));
  }
}

Scalar apply_to_complex(Primitive primitive, Number z, Number w) {
  // Near zero, these identities do not cancel as the definitions do.
  const bool small = std::abs(z) < 0.5;
  switch (primitive) {
    case Neg: return -z;
    case Conj: return std::conj(z);
    case Abs: return std::abs(z);
    case Sqrt: return std::sqrt(z);
    case Exp: return std::exp(z);
    case Exp2: return std::exp(z * std::numbers::ln2);
    case Expm1: return small ? 2.0 * std::exp(z / 2.0) * std::sinh(z / 2.0) : std::exp(z) - 1.0;
    case Log: return std::log(z);
    case Log2: return std::log(z) / std::numbers::ln2;
    case Log10: return std::log10(z);
    case Log1p: return small ? 2.0 * std::atanh(z / (2.0 + z)) : std::log(1.0 + z);
    case Sin: return std::sin(z);
    case Cos: return std::cos(z);
    case Tan: return std::tan(z);
    case Sinh: return std::sinh(z);
    case Cosh: return std::cosh(z);
    case Tanh: return std::tanh(z);
    case Asin: return std::asin(z);
    case Acos: return std::acos(z);
    case Atan: return std::atan(z);
    case Asinh: return std::asinh(z);
    case Acosh: return std::acosh(z);
    case Atanh: return std::atanh(z);
    case Add: return z + w;
    case Sub: return z - w;
    case Mul: return z * w;
    case Div: return z / w;
    case Pow: return w == 0.0 ? 1.0 : std::pow(z, w);
    case Equal: return z == w;
    default: throw InternalError(fmt::format("{} of complex numbers", primitive));
  }
}

}  // namespace

Scalar apply_to(Primitive primitive, const Scalar& x, const Scalar& y) {
  switch (x.category()) {
    case Category::Bool:
      if (primitive == Not) return !x.to_bool();
      [[fallthrough]];
    case Category::Integer: return apply_to_integers(primitive, x.to_int(), y.to_int());
    case Category::Floating: return apply_to_floats(primitive, x.to_double(), y.to_double());
    case Category::Complex: return apply_to_complex(primitive, x.to_complex(), y.to_complex());
  }
  return {};
}

}  // namespace conformance::compiler
