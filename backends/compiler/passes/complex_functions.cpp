#include "backends/compiler/passes/complex_functions.h"

#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "backends/compiler/ir/arithmetic.h"
#include "program/error.h"

namespace conformance::compiler::formulas {
namespace {

using std::numbers::ln2;
using std::numbers::pi;

bool is_single(Value x) { return x.dtype() == DType::Float32; }

Parts convert(Parts z, DType dtype) {
  const auto part = [&](Value x) {
    if (constant_of(x) == nullptr) return compiler::convert(x, dtype);
    return x.builder().constant({dtype, x.sizes()}, *constant_of(x));
  };
  return {part(z.re), part(z.im)};
}

Parts choose(Value test, Parts z, Parts w) {
  return {select(test, z.re, w.re), select(test, z.im, w.im)};
}

Parts scale(Parts z, Value factor) { return {z.re * factor, z.im * factor}; }
Parts times_i(Parts z) { return {-z.im, z.re}; }
Parts over_i(Parts z) { return {z.im, -z.re}; }

Value larger_part(Parts z) { return maximum(abs(z.re), abs(z.im)); }
Value has_infinite_part(Parts z) { return is_infinite(z.re) | is_infinite(z.im); }
Value is_origin(Parts z) { return equal(z.re, 0) & equal(z.im, 0); }

/// Picks by whether `z` is so large or so small that the squares of its parts leave the range.
Value by_magnitude(Parts z, double if_huge, double if_tiny, double otherwise) {
  const Value size = larger_part(z);
  const double limit = is_single(size) ? 0x1p50 : 0x1p500;
  return select(size > limit, if_huge, select(size < 1 / limit, if_tiny, like(size, otherwise)));
}

/// An even power of two that brings any extreme magnitude back to where squares are safe.
double rescue_factor(Value x) { return is_single(x) ? 0x1p100 : 0x1p600; }

Value into_range(Parts z) {
  const double factor = rescue_factor(z.re);
  return by_magnitude(z, 1 / factor, factor, 1);
}

/// The reciprocal of `into_range`.
Value out_of_range(Parts z) {
  const double factor = rescue_factor(z.re);
  return by_magnitude(z, factor, 1 / factor, 1);
}

/// Just under the argument at which `exp` overflows.
double exp_limit(Value x) { return is_single(x) ? 80 : 700; }

/// `z` times the conjugate of `w`.
Parts inner(Parts z, Parts w) { return multiply(z, {w.re, -w.im}); }

Value length_of(Parts z) { return sqrt(fma(z.re, z.re, z.im * z.im)); }

Parts divide_finite(Parts z, Parts w, Range range) {
  if (is_single(z.re) && range == Range::Widen) {
    // Products of singles are exact in double precision, and cannot leave its range.
    const Parts divisor = convert(w, DType::Float64);
    const Parts product = inner(convert(z, DType::Float64), divisor);
    return convert(scale(product, 1 / inner(divisor, divisor).re), DType::Float32);
  }
  const Value above = into_range(z);
  const Value below = into_range(w);
  const Parts divisor = scale(w, below);
  const Parts product = inner(scale(z, above), divisor);
  const Value norm = inner(divisor, divisor).re;
  // A backward divides by the same value again, and can share its reciprocal.
  const Parts quotient =
      is_single(norm) ? scale(product, 1 / norm) : Parts{product.re / norm, product.im / norm};
  return choose(equal(above, below), quotient, scale(scale(quotient, below), out_of_range(z)));
}

/// `e^x (cosine + i sine)`, for a real part that may overflow `exp` before the products do.
Parts exponential(Primitive function, Parts z, Value cosine, Value sine) {
  if (is_zero(z.re)) return {cosine, sine};
  const Value huge = z.re > exp_limit(z.re);
  const Value first = apply(function, {select(huge, z.re * 0.5, z.re)});
  const Value second = select(huge, first, 1);
  const Parts result{first * cosine * second, select(equal(z.im, 0), z.im, first * sine * second)};
  const Parts unbounded{first, select(z.re < 0, 0, like(first, not_a_number))};
  return choose(is_infinite(z.re) & ~is_finite(z.im), unbounded, result);
}

Parts complex_exp(Parts z) { return exponential(Primitive::Exp, z, cos(z.im), sin(z.im)); }

Parts complex_exp2(Parts z) {
  // The angle is held as two doubles, because its rounding error grows with the imaginary part.
  constexpr double ln2_tail = 2.319046813846299558e-17;
  const Value head = z.im * ln2;
  const Value tail = fma(z.im, like(head, ln2), -head) + (z.im * ln2_tail);
  const Parts turn = multiply({cos(head), sin(head)}, {cos(tail), sin(tail)});
  return exponential(Primitive::Exp2, z, turn.re, turn.im);
}

Parts complex_expm1(Parts z) {
  const Parts whole = complex_exp(z);
  const Value half_sine = sin(z.im * 0.5);
  const Value near = (expm1(z.re) * cos(z.im)) - (2 * half_sine * half_sine);
  return {select(abs(z.re) < 1, near, whole.re - 1), whole.im};
}

Value log_modulus(Parts z) {
  const double shift = std::log(rescue_factor(z.re));
  return log(modulus(scale(z, into_range(z)), Range::Widen)) + by_magnitude(z, shift, -shift, 0);
}

Parts complex_log(Parts z) {
  // Near the unit circle the logarithm is small, so |z|^2 - 1 is formed without rounding |z|.
  const Value large = larger_part(z);
  const Value small = minimum(abs(z.re), abs(z.im));
  const Value near = log1p(fma(small, small, (large - 1) * (large + 1))) * 0.5;
  return {select((large > 0.5) & (large < 2), near, log_modulus(z)), atan2(z.im, z.re)};
}

Parts complex_log1p(Parts z) {
  const Parts far = complex_log({z.re + 1, z.im});
  const Value near = log1p(fma(z.re, z.re + 2, z.im * z.im)) * 0.5;
  return {select(larger_part(z) < 0.5, near, far.re), far.im};
}

Parts complex_sqrt(Parts z) {
  const Parts scaled = scale(z, into_range(z));
  const double undo = std::sqrt(rescue_factor(z.re));
  const Value large = sqrt((abs(scaled.re) + modulus(scaled, Range::Widen)) * 0.5) *
                      by_magnitude(z, undo, 1 / undo, 1);
  const Value small = select(equal(large, 0), 0, abs(z.im) / (large * 2));
  const Value left = z.re < 0;
  const Parts root{select(left, small, large), copysign(select(left, large, small), z.im)};
  return choose(is_infinite(z.im), {abs(z.im), z.im}, root);
}

/// `sinh z` if `odd`, otherwise `cosh z`.
Parts hyperbolic(Parts z, bool odd) {
  // Where they would overflow early, sinh x = 2 sinh(x/2) cosh(x/2), and cosh x is its magnitude.
  const Value huge = abs(z.re) > exp_limit(z.re);
  const Value reduced = select(huge, z.re * 0.5, z.re);
  const Value rest = select(huge, cosh(reduced) * 2, 1);
  const Value along = odd ? sinh(reduced) : cosh(reduced);
  const Value across = odd ? cosh(reduced) : sinh(reduced);
  Parts result{along * cos(z.im) * rest, across * sin(z.im) * rest};

  const Value aimless = ~is_finite(z.im);
  const Value on_axis = equal(z.re, 0) & aimless;
  result.re = select(is_infinite(z.re) & aimless, along, result.re);
  result.im = select(equal(z.im, 0), z.im * copysign(like(across, 1), across), result.im);
  Value& vanishing = odd ? result.re : result.im;
  vanishing = select(on_axis, z.re, vanishing);
  return result;
}

Parts complex_tanh(Parts z) {
  // This denominator, unlike cosh 2x + cos 2y, has no cancellation.
  const Value sine = sin(z.im);
  const Value cosine = cos(z.im);
  const Value growth = sinh(z.re);
  const Value norm = fma(growth, growth, cosine * cosine);
  const Parts near{select(equal(z.re, 0), z.re, growth * cosh(z.re) / norm), sine * cosine / norm};
  const Value decay = 4 * sine * cosine * exp(abs(z.re) * -2);
  const Parts far{copysign(like(z.re, 1), z.re),
                  select(is_infinite(z.re) & is_nan(decay), 0, decay)};
  const Value lost = ~is_finite(z.im) & is_finite(z.re);
  const Parts result = choose((abs(z.re) > 22) & ~lost, far, near);
  return {result.re, select(equal(z.im, 0), z.im, result.im)};
}

/// Where the inverse functions equal their asymptotes to double precision.
Value is_remote(Parts z) { return (larger_part(z) > 0x1p60) | has_infinite_part(z); }

/// The inverse sine and cosine follow W. Kahan, "Branch Cuts for Complex Elementary Functions".
Parts complex_asin(Parts z) {
  const Parts minus = complex_sqrt({1 - z.re, -z.im});
  const Parts plus = complex_sqrt({1 + z.re, z.im});
  const Parts near{atan2(z.re, multiply(minus, plus).re), asinh(inner(plus, minus).im)};
  const Parts far{atan2(z.re, abs(z.im)), log_modulus(z) + ln2};
  const Parts result = choose(is_remote(z), far, near);
  return {select(equal(z.re, 0), z.re, result.re), copysign(result.im, z.im)};
}

Parts complex_acos(Parts z) {
  const Value near =
      2 * atan2(complex_sqrt({1 - z.re, -z.im}).re, complex_sqrt({1 + z.re, z.im}).re);
  const Value angle = select(is_remote(z), atan2(abs(z.im), z.re), near);
  return {select(equal(z.re, 0), pi / 2, angle), -complex_asin(z).im};
}

Parts complex_acosh(Parts z) {
  const Parts turned = complex_acos(z);
  return {abs(turned.im), copysign(turned.re, z.im)};
}

Parts complex_atanh(Parts z) {
  const Value x = abs(z.re);
  const Value y = z.im;
  const Value gap = 1 - x;
  const Value beside_pole = equal(x, 1) & (abs(y) < 0x1p-60);
  const Parts near{
      select(beside_pole, (ln2 - log(abs(y))) * 0.5, log1p(4 * x / fma(gap, gap, y * y)) * 0.25),
      atan2(2 * y, fma(gap, 1 + x, -(y * y))) * 0.5};
  const Value radius = hypot(x * 0.5, y * 0.5);
  const Parts far{select(has_infinite_part(z), 0, x * 0.25 / radius / radius),
                  select(is_nan(y), y, copysign(like(y, pi / 2), y))};
  const Parts result = choose(is_remote(z), far, near);
  return {select(equal(x, 0), z.re, copysign(result.re, z.re)), result.im};
}

/// The functions whose formulas round too often to be evaluated in single precision.
Parts elementary_in_double(Primitive primitive, Parts z) {
  using enum Primitive;
  switch (primitive) {
    case Exp2: return complex_exp2(z);
    case Expm1: return complex_expm1(z);
    case Log2: return scale(complex_log(z), like(z.re, std::numbers::log2e));
    case Log10: return scale(complex_log(z), like(z.re, std::numbers::log10e));
    case Log1p: return complex_log1p(z);
    case Tan: return over_i(complex_tanh(times_i(z)));
    case Tanh: return complex_tanh(z);
    case Asin: return complex_asin(z);
    case Acos: return complex_acos(z);
    case Atan: return over_i(complex_atanh(times_i(z)));
    case Asinh: return over_i(complex_asin(times_i(z)));
    case Acosh: return complex_acosh(z);
    case Atanh: return complex_atanh(z);
    default: throw InternalError(fmt::format("{} has no complex form", primitive));
  }
}

}  // namespace

Parts multiply(Parts z, Parts w) {
  // A part that is known to be zero is absent, as in Annex G's mixed real and complex arithmetic.
  const auto term = [](Value x, Value y) { return is_zero(x) ? x : is_zero(y) ? y : x * y; };
  const auto sum = [](Value x, Value y) { return is_zero(x) ? y : is_zero(y) ? x : x + y; };
  const auto difference = [](Value x, Value y) { return is_zero(y) ? x : is_zero(x) ? -y : x - y; };
  return {difference(term(z.re, w.re), term(z.im, w.im)), sum(term(z.re, w.im), term(z.im, w.re))};
}

Parts divide(Parts z, Parts w, Range range) {
  if (is_zero(w.im)) return {z.re / w.re, z.im / w.re};
  if (is_zero(w.re)) return {z.im / w.im, -z.re / w.im};
  const Parts by_zero = scale(z, copysign(like(w.re, infinity), w.re));
  const Parts by_infinity = scale(
      inner(z, {copysign(like(w.re, 1), w.re), copysign(like(w.im, 1), w.im)}), like(w.re, 0));
  return choose(is_origin(w), by_zero,
                choose(has_infinite_part(w), by_infinity, divide_finite(z, w, range)));
}

Parts power(Parts z, Parts w) {
  const Parts wide =
      complex_exp(multiply(convert(w, DType::Float64), complex_log(convert(z, DType::Float64))));
  const Parts zero{like(z.re, 0), like(z.re, 0)};
  const Parts result = choose(is_origin(z) & (w.re > 0), zero, convert(wide, z.re.dtype()));
  return choose(is_origin(w), {like(z.re, 1), zero.im}, result);
}

Value modulus(Parts z, Range range) {
  if (is_zero(z.im)) return abs(z.re);
  if (!is_single(z.re)) return hypot(z.re, z.im);
  const Value length =
      range == Range::Widen
          ? compiler::convert(length_of(convert(z, DType::Float64)), DType::Float32)
          : length_of(scale(z, into_range(z))) * out_of_range(z);
  return select(has_infinite_part(z), infinity, length);
}

Parts direction(Parts z, Range range) {
  const DType dtype = z.re.dtype();
  z = is_single(z.re) && range == Range::Widen ? convert(z, DType::Float64)
                                               : scale(z, into_range(z));
  if (dtype == DType::Float32) return convert(scale(z, 1 / length_of(z)), dtype);
  const Value length = hypot(z.re, z.im);
  return {z.re / length, z.im / length};
}

Parts elementary(Primitive primitive, Parts z) {
  switch (primitive) {
    case Primitive::Sqrt: return complex_sqrt(z);
    case Primitive::Exp: return complex_exp(z);
    case Primitive::Log: return complex_log(z);
    case Primitive::Sin: return over_i(hyperbolic(times_i(z), true));
    case Primitive::Cos: return hyperbolic(times_i(z), false);
    case Primitive::Sinh: return hyperbolic(z, true);
    case Primitive::Cosh: return hyperbolic(z, false);
    default:
      return convert(elementary_in_double(primitive, convert(z, DType::Float64)), z.re.dtype());
  }
}

}  // namespace conformance::compiler::formulas
