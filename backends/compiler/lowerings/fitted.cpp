// Special functions as series that are fitted when they are first lowered.

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <utility>

#include <fmt/ranges.h>

#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/pointwise.h"

namespace conformance::compiler::frontend {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::pi;
using Exact = long double;

/// A function on [-1, 1], as a Chebyshev series.
class Chebyshev {
 public:
  Chebyshev(const std::function<Exact(Exact)>& function, int terms) : coefficients_(terms) {
    std::vector<Exact> sums(terms);
    for (int node = 0; node < terms; ++node) {
      const Exact angle = std::numbers::pi_v<Exact> * (node + 0.5L) / terms;
      const Exact value = function(std::cos(angle));
      for (int term = 0; term < terms; ++term)
        sums[term] += value * std::cos(term * angle) * 2 / terms;
    }
    std::ranges::copy(sums, coefficients_.begin());
  }

  /// By Clenshaw's recurrence.
  Value operator()(Value t) const {
    Value near = like(t, 0);
    Value far = near;
    for (std::size_t term = coefficients_.size(); term-- > 1;) {
      far = std::exchange(near, fma(t + t, near, coefficients_[term] - far));
    }
    return fma(t, near, (coefficients_[0] / 2) - far);
  }

 private:
  std::vector<double> coefficients_;
};

/// A function on [0, infinity] that has a limit there, as a series in (x - k) / (x + k).
class Series {
 public:
  Series(Exact (*function)(Exact), double middle, int terms)
      : middle_(middle),
        series_([&](Exact t) { return function(middle * (1 + t) / (1 - t)); }, terms) {}

  Value operator()(Value x) const { return series_(1 - ((2 * middle_) / (x + middle_))); }

 private:
  double middle_;
  Chebyshev series_;
};

/// erfcx(x), times 1 + 2x. Far out it is the asymptotic series.
Exact level_erfcx(Exact x) {
  if (x < 25) return (1 + (2 * x)) * std::exp(x * x) * std::erfc(x);
  Exact sum = 1;
  for (int term = 12; term > 0; --term) sum = 1 - (sum * ((2 * term) - 1) / (2 * x * x));
  return (1 + (2 * x)) * sum * std::numbers::inv_sqrtpi_v<Exact> / x;
}

constexpr double far_from = 8;

/// i0e(x) or i1e(x) / x past `far_from`, times the power of 1 + x that gives it a limit. The
/// midpoint rule on Poisson's integral converges geometrically.
template <int Order>
Exact level_bessel(Exact excess) {
  const Exact x = far_from + excess;
  const int steps = 64 + static_cast<int>(8 * std::sqrt(x));
  Exact sum = 0;
  for (int step = 0; step < steps; ++step) {
    const Exact angle = std::numbers::pi_v<Exact> * (step + 0.5L) / steps;
    sum +=
        std::exp(-2 * x * std::pow(std::sin(angle / 2), 2)) * std::pow(std::sin(angle), 2 * Order);
  }
  return sum / steps * std::pow(1 + x, Order + 0.5L);
}

/// Of the magnitude of `x`.
Value scaled_tail(Value x) {
  static const Series series(level_erfcx, 4, 28);
  return series(abs(x)) * 0.5 / (abs(x) + 0.5);
}

/// exp(sign * x^2), with the square's rounding error taken in.
Value gaussian(Value x, double sign) {
  const Value capped = minimum(abs(x), like(x, 30));
  const Value square = capped * capped;
  return exp(square * sign) * (1 + (fma(capped, capped, -square) * sign));
}

Value complementary_erf(Value x) {
  const Value tail = gaussian(x, -1) * scaled_tail(x);
  return select(x < 0, 2 - tail, tail);
}

/// i0e(x) or i1e(x) / x, times 1 + |x| for the second. Near zero it is the power series.
template <int Order>
Value scaled_bessel(Value x) {
  static const Series series(level_bessel<Order>, 10, 24);
  const Value size = abs(x);
  Value sum = like(x, 1);
  for (int term = 24; term > 0; --term)
    sum = fma(sum * (x * x), like(x, 0.25 / term / (term + Order)), like(x, 1));
  const Value near = sum * exp(-size);
  return select(size < far_from, Order == 0 ? near : near * (size + 1) * 0.5,
                series(maximum(size - far_from, like(x, 0))) / sqrt(size + 1));
}

Value scaled_i0(Value x) { return scaled_bessel<0>(x); }
Value scaled_i1(Value x) {
  return scaled_bessel<1>(x) * select(is_infinite(x), sign(x), x / (abs(x) + 1));
}
Value i1_over_x(Value x) { return scaled_bessel<1>(x) / (abs(x) + 1); }

/// A function's value and its derivative.
using Graded = std::pair<Value, Value>;

Graded erfc(Value x) { return {complementary_erf(x), exp(-(x * x)) * (-2 * inv_sqrtpi)}; }

Graded erfcx(Value x) {
  const Value y = select(x < 0, (2 * gaussian(x, 1)) - scaled_tail(x), scaled_tail(x));
  return {y, (2 * x * y) - (2 * inv_sqrtpi)};
}

Graded log_ndtr(Value x) {
  const Value t = x * (std::numbers::sqrt2 / 2);
  const Value y =
      select(x < -1, log(scaled_tail(t) * 0.5) - (t * t), log1p(complementary_erf(t) * -0.5));
  return {y, exp(-(y + (t * t))) * (inv_sqrtpi / std::numbers::sqrt2)};
}

Graded i0(Value x) { return {exp(abs(x)) * scaled_i0(x), exp(abs(x)) * scaled_i1(x)}; }
Graded i0e(Value x) { return {scaled_i0(x), scaled_i1(x) - (sign(x) * scaled_i0(x))}; }

/// Eager gives a NaN the slope that it gives zero.
Value slope_of_i1(Value x, Value slope) { return select(is_nan(x), 0.5, slope); }

Graded i1(Value x) {
  return {exp(abs(x)) * scaled_i1(x), slope_of_i1(x, exp(abs(x)) * (scaled_i0(x) - i1_over_x(x)))};
}
Graded i1e(Value x) {
  return {scaled_i1(x), slope_of_i1(x, scaled_i0(x) - abs(scaled_i1(x)) - i1_over_x(x))};
}

/// The x whose erf is `y`, and whose erfc is `rest`. Both are in [0, 1], and the smaller is exact.
/// Newton's method runs on erf near zero, and beyond on the logarithm of erfc, which is nearly
/// straight. There it starts from Winitzki's approximation.
Value inverse_erf(Value y, Value rest) {
  constexpr double half_root_pi = 0.5 / inv_sqrtpi;
  constexpr double winitzki = 0.147;
  const Value w = -log(rest * (2 - rest));
  const Value t = (2 / (pi * winitzki)) - (w * 0.5);
  Value near = y * half_root_pi * (1 + (y * y * (pi / 12)));
  Value far = sqrt(sqrt((t * t) + (w / winitzki)) - t);
  for (int step = 0; step < 3; ++step) {
    near = near - ((erf(near) - y) * exp(near * near) * half_root_pi);
    const Value tail = scaled_tail(far);
    far = far + ((log(tail) - (far * far) - log(rest)) * tail * half_root_pi);
  }
  return select(y < 0.5, near, select(equal(rest, 0), infinity, far));
}

Graded erfinv(Value y) {
  const Value x = copysign(inverse_erf(abs(y), 1 - abs(y)), y);
  return {x, exp(x * x) * (0.5 / inv_sqrtpi)};
}

Graded ndtri(Value p) {
  const Value x = copysign(inverse_erf(abs((2 * p) - 1), 2 * minimum(p, 1 - p)), p - 0.5);
  return {x * std::numbers::sqrt2, exp(x * x) * (std::numbers::sqrt2 / inv_sqrtpi)};
}

/// The Bernoulli numbers of even index, from the second.
constexpr std::array bernoulli{1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                               5.0 / 66, -691.0 / 2730, 7.0 / 6,  -3617.0 / 510};

/// The recurrence carries a positive argument to where the asymptotic series holds.
Graded digamma(Value x) {
  Value far = select(x < 0, 1 - x, x);
  Value y = like(x, 0);
  Value slope = y;
  for (int step = 0; step < 10; ++step) {
    const Value inverse = select(far < 10, 1 / far, 0);
    y = y - inverse;
    slope = slope + (inverse * inverse);
    far = select(far < 10, far + 1, far);
  }
  const Value square = 1 / (far * far);
  Value tail = like(x, 0);
  Value slope_tail = tail;
  for (std::size_t term = bernoulli.size(); term > 0; --term) {
    tail = (tail + (bernoulli[term - 1] / (2.0 * term))) * square;
    slope_tail = (slope_tail + bernoulli[term - 1]) * square;
  }
  y = y + (log(far) - (0.5 / far) - tail);
  slope = slope + ((1 + (0.5 / far) + slope_tail) / far);
  const Value angle = (x - trunc(x)) * pi;
  const Value reflected = select(equal(angle, 0), not_a_number, y - (cos(angle) / sin(angle) * pi));
  return {select(x < 0, reflected, y),
          select(x < 0, (pi * pi / (sin(angle) * sin(angle))) - slope, slope)};
}

/// The recurrence carries an argument under 10 to between the zeros at 1 and 2, which are factored
/// out. A larger one takes Stirling's series, and a negative one is reflected.
Graded lgamma(Value x) {
  static const Chebyshev between_zeros(
      [](Exact t) { return 4 * std::lgamma((t + 3) / 2) / ((t * t) - 1); }, 22);
  const Value size = abs(x);
  const Value part = size - floor(size);
  Value factors = select(size < 1, size, 1);
  for (int step = 1; step < 9; ++step) factors = factors * select(size >= step + 1, size - step, 1);
  const Value near = (part * (part - 1) * between_zeros((2 * part) - 1)) +
                     select(size < 1, -log(factors), log(factors));
  Value tail = like(x, 0);
  for (std::size_t term = bernoulli.size(); term > 0; --term)
    tail = (tail / (size * size)) + (bernoulli[term - 1] / (2.0 * term * ((2.0 * term) - 1)));
  const Value far = ((size - 0.5) * (log(size) - 1)) + ((std::log(2 * pi) - 1) / 2) + (tail / size);
  const Value y = select(size < 10, near, far);
  const Value reflected = -log(abs(sin((x - round(x)) * pi)) / pi) - log(size) - y;
  return {
      select(is_infinite(x) | ((x < 0) & equal(part, 0)), infinity, select(x < 0, reflected, y)),
      digamma(x).first};
}

template <Graded (*Function)(Value)>
Tensor lower_fitted(Call& call) {
  const auto in = Pointwise::to_floating({call.tensor("self")});
  const Value x = convert(in[0], DType::Float64);
  const auto [value, derivative] = Function(x);
  return in.result(convert(with_derivative(value, x, derivative), in[0].dtype()));
}

constexpr Lowering table[] = {
    {"erfc", "self", lower_fitted<erfc>, "self"},
    {"special.erfcx", "self", lower_fitted<erfcx>, "self result"},
    {"special.log_ndtr", "self", lower_fitted<log_ndtr>, "self result"},
    {"erfinv", "self", lower_fitted<erfinv>, "self"},
    {"special.ndtri", "self", lower_fitted<ndtri>, "result"},
    {"lgamma", "self", lower_fitted<lgamma>, "self"},
    {"digamma", "self", lower_fitted<digamma>, "self"},
    {"i0", "self", lower_fitted<i0>, "self"},
    {"special.i0e", "self", lower_fitted<i0e>, "self result"},
    {"special.i1", "self", lower_fitted<i1>, "self result"},
    {"special.i1e", "self", lower_fitted<i1e>, "self result"},
};

}  // namespace

std::span<const Lowering> fitted_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
