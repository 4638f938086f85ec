#include "oracles/exact/functions.h"

#include <algorithm>
#include <cmath>
#include <string>

#include <boost/scope/defer.hpp>
#include <mpc.h>

#include "program/error.h"

namespace conformance {
namespace {

constexpr mpc_rnd_t nearest = MPC_RNDNN;
constexpr mpfr_prec_t result_bits = 80;
/// Enough to add 1 to any double, or to take it from a number next to 1, and lose nothing.
constexpr mpfr_prec_t cancellation_bits = 1200;

class Number {
 public:
  explicit Number(mpfr_prec_t bits) {
    // MPFR keeps constants for each thread, and does not free them when that ends.
    thread_local const boost::scope::defer_guard freeing([] { mpfr_free_cache(); });
    mpc_init2(value_, bits);
  }
  Number(const Number&) = delete;
  Number& operator=(const Number&) = delete;
  ~Number() { mpc_clear(value_); }

  mpc_ptr get() { return value_; }
  mpfr_ptr real() { return mpc_realref(value_); }
  mpfr_ptr imag() { return mpc_imagref(value_); }

 private:
  mpc_t value_;
};

/// Sets `result`, which starts as zero.
using Formula = void(Number& result, Number& z);

template <int (*function)(mpc_ptr, mpc_srcptr, mpc_rnd_t)>
void direct(Number& result, Number& z) {
  function(result.get(), z.get(), nearest);
}

/// MPC's time grows with the exponent gap between a result's parts, which for tanh is about 3|x|
/// bits. Past this bound the small part is below every dtype's range, and the other is 1.
void bound_saturating_part(mpfr_ptr part) {
  constexpr double bound = 400;
  const double value = mpfr_get_d(part, MPFR_RNDN);
  if (std::isfinite(value)) mpfr_set_d(part, std::clamp(value, -bound, bound), MPFR_RNDN);
}

void tanh(Number& result, Number& z) {
  bound_saturating_part(z.real());
  mpc_tanh(result.get(), z.get(), nearest);
  // Since C17 a zero survives beside an infinite angle; MPC follows C99.
  if (mpfr_zero_p(z.real())) mpfr_set(result.real(), z.real(), MPFR_RNDN);
}

void tan(Number& result, Number& z) {
  bound_saturating_part(z.imag());
  mpc_tan(result.get(), z.get(), nearest);
  if (mpfr_zero_p(z.imag())) mpfr_set(result.imag(), z.imag(), MPFR_RNDN);
}

void abs(Number& result, Number& z) { mpc_abs(result.real(), z.get(), MPFR_RNDN); }
void angle(Number& result, Number& z) { mpc_arg(result.real(), z.get(), MPFR_RNDN); }
void reciprocal(Number& result, Number& z) { mpc_ui_div(result.get(), 1, z.get(), nearest); }

void sgn(Number& result, Number& z) {
  Number modulus(result_bits);
  abs(modulus, z);
  if (!mpfr_zero_p(modulus.real())) mpc_div_fr(result.get(), z.get(), modulus.real(), nearest);
}

void rsqrt(Number& result, Number& z) {
  mpc_sqrt(result.get(), z.get(), nearest);
  reciprocal(result, result);
}

template <unsigned base>
void log_in_base(Number& result, Number& z) {
  Number scale(result_bits);
  mpfr_log_ui(scale.real(), base, MPFR_RNDN);
  mpc_log(result.get(), z.get(), nearest);
  mpc_div_fr(result.get(), result.get(), scale.real(), nearest);
}

void log1p(Number& result, Number& z) {
  Number sum(cancellation_bits);
  mpc_add_ui(sum.get(), z.get(), 1, nearest);
  // Near 1, mpc_log can round its argument to the precision of its result.
  Number logarithm(cancellation_bits);
  mpc_log(logarithm.get(), sum.get(), nearest);
  mpc_set(result.get(), logarithm.get(), nearest);
}

void expm1(Number& result, Number& z) {
  Number power(cancellation_bits);
  mpc_exp(power.get(), z.get(), nearest);
  mpc_sub_ui(result.get(), power.get(), 1, nearest);
}

void sigmoid(Number& result, Number& z) {
  // Past this the result is 0 or 1 in every dtype, and exp would leave MPFR's range.
  constexpr double bound = 800;
  mpfr_set_d(z.real(), std::clamp(mpfr_get_d(z.real(), MPFR_RNDN), -bound, bound), MPFR_RNDN);
  Number denominator(4 * result_bits);
  mpc_neg(z.get(), z.get(), nearest);
  mpc_exp(denominator.get(), z.get(), nearest);
  mpc_add_ui(denominator.get(), denominator.get(), 1, nearest);
  reciprocal(result, denominator);
}

struct Row {
  std::string_view name;
  Formula* formula;
  bool special_values = true;
};

constexpr Row rows[] = {
    {"abs", abs},
    {"angle", angle},
    {"sgn", sgn, false},
    {"reciprocal", reciprocal, false},
    {"sqrt", direct<mpc_sqrt>},
    {"rsqrt", rsqrt, false},
    {"exp", direct<mpc_exp>},
    {"expm1", expm1, false},
    {"sigmoid", sigmoid, false},
    {"log", direct<mpc_log>},
    {"log2", log_in_base<2>},
    {"log10", log_in_base<10>},
    {"log1p", log1p},
    {"sin", direct<mpc_sin>},
    {"cos", direct<mpc_cos>},
    {"tan", tan},
    {"sinh", direct<mpc_sinh>},
    {"cosh", direct<mpc_cosh>},
    {"tanh", tanh},
    {"asin", direct<mpc_asin>},
    {"acos", direct<mpc_acos>},
    {"atan", direct<mpc_atan>},
    {"asinh", direct<mpc_asinh>},
    {"acosh", direct<mpc_acosh>},
    {"atanh", direct<mpc_atanh>},
};

const Row& row_of(std::string_view function) {
  const Row* row = std::ranges::find(rows, function, &Row::name);
  if (row == std::end(rows)) throw InternalError("no exact " + std::string(function));
  return *row;
}

}  // namespace

std::vector<std::string_view> exact_functions() {
  std::vector<std::string_view> names;
  for (const Row& row : rows) names.push_back(row.name);
  return names;
}

bool has_special_values(std::string_view function) { return row_of(function).special_values; }

Exact exact_value(std::string_view function, std::complex<double> z) {
  Number argument(result_bits);
  Number result(result_bits);
  mpc_set_d_d(argument.get(), z.real(), z.imag(), nearest);
  mpc_set_ui(result.get(), 0, nearest);
  row_of(function).formula(result, argument);
  return {mpfr_get_ld(result.real(), MPFR_RNDN), mpfr_get_ld(result.imag(), MPFR_RNDN)};
}

}  // namespace conformance
