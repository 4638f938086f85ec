#include "oracles/envelope/trials.h"

#include <numbers>

#include "oracles/envelope/numbers.h"

namespace conformance::envelope {
namespace {

/// The rounding errors of one accumulator.
class Drift {
 public:
  void add(double error) {
    total_ += error;
    squares_ += error * error;
  }

  /// The bias that this data has, and what chance adds for data that is a few ulps off.
  double reach() const { return std::abs(total_) + 2 * std::sqrt(squares_); }

 private:
  double total_ = 0;
  double squares_ = 0;
};

/// Knuth's TwoSum, which is exact.
template <typename Real>
Real error_of_addition(Real left, Real right) {
  const Real sum = left + right;
  const Real taken = sum - left;
  return (left - (sum - taken)) + (right - taken);
}

/// Adds up the terms in `Real`, dealt out in turn to `lanes` accumulators. Each prefix counts,
/// since it is what a scan gives, and what a block or another lane is like.
template <typename Real>
double error_in_lanes(const Line& terms, std::size_t lanes) {
  std::vector<Real> sums(lanes);
  Drift drift;
  double size = 0;
  double worst = 0;
  for (std::size_t index = 0; index < terms.size(); ++index) {
    Real& sum = sums[index % lanes];
    const auto term = static_cast<Real>(terms[index]);
    drift.add(error_of_addition(sum, term));
    sum += term;
    size += std::abs(terms[index]);
    const bool looks = index % short_sum == short_sum - 1 || index + 1 == terms.size();
    if (looks && size > 0) worst = std::max(worst, drift.reach() / size);
  }
  return worst;
}

/// Welford's method keeps a running mean. Its errors add up where the data rises steadily.
template <typename Real>
Accumulation errors_of_running_mean(const Line& values) {
  Real mean = 0;
  double drift = 0;
  double squares = 0;
  double error_of_squares = 0;
  Accumulation worst;
  for (std::size_t count = 1; count <= values.size(); ++count) {
    const Real deviation = static_cast<Real>(values[count - 1]) - mean;
    const Real step = deviation / static_cast<Real>(count);
    drift += error_of_addition(mean, step) - drift / static_cast<double>(count);
    mean += step;
    squares += static_cast<double>(deviation) * (values[count - 1] - mean);
    error_of_squares += 2 * drift * deviation;
    worst.in_operands = std::max(worst.in_operands, std::abs(drift));
    worst.in_results = std::max(worst.in_results, std::abs(error_of_squares));
  }
  // The values are normalised, so the drift is relative already.
  return {worst.in_operands, squares > 0 ? worst.in_results / squares : 0};
}

/// Multiplies in `Real` the factors of each block, then the products likewise, and so on.
template <typename Real>
double error_in_blocks(Line factors, std::size_t block) {
  std::erase_if(factors, [](double factor) { return !std::isnormal(factor); });
  Drift drift;
  double worst = 0;
  int exponent = 0;
  while (factors.size() > 1) {
    Line products((factors.size() + block - 1) / block, 1);
    for (std::size_t index = 0; index < factors.size(); ++index) {
      // Exponents are left out, so that nothing overflows.
      const auto product = static_cast<Real>(std::frexp(products[index / block], &exponent));
      const auto factor = static_cast<Real>(std::frexp(factors[index], &exponent));
      const Real next = product * factor;
      drift.add(std::fma(product, factor, -next) / next);
      products[index / block] = next;
      worst = std::max(worst, drift.reach());
    }
    factors = std::move(products);
  }
  return worst;
}

/// Scales by a power of two so that nothing overflows, which changes no rounding.
void normalise(Line& terms) {
  double largest = 0;
  for (double& term : terms) {
    if (!std::isfinite(term)) term = 0;
    largest = std::max(largest, std::abs(term));
  }
  if (!std::isnormal(largest)) return;
  const double factor = std::ldexp(1.0, -std::ilogb(largest));
  for (double& term : terms) term *= factor;
}

}  // namespace

Accumulation Trials::worst() const { return {worst_, std::max(worst_, worst_variance_)}; }

double Trials::eps() const {
  return precision_of(in_double_ ? DType::Float64 : DType::Float32).eps;
}

void Trials::note(double error) { worst_ = std::max(worst_, error); }

void Trials::allow_chance(std::size_t count) { note(std::sqrt(count) / 4 * eps()); }

void Trials::allow_bias(std::size_t count) { note(static_cast<double>(count) / 8 * eps()); }

void Trials::add_in_lanes(const Line& terms, std::size_t lanes) {
  note(in_double_ ? error_in_lanes<double>(terms, lanes) : error_in_lanes<float>(terms, lanes));
}

void Trials::add_up(Line terms) {
  normalise(terms);
  for (const std::size_t lanes : {1, 4, 16}) {
    if (terms.size() > lanes * short_sum) add_in_lanes(terms, lanes);
  }
  std::ranges::reverse(terms);
  add_in_lanes(terms, 1);
}

void Trials::add_up_the_likes_of(const Line& values) {
  const double largest = std::ranges::max(values);
  for (const double scale : {1.0, std::numbers::inv_pi}) {
    const auto attempt = [&](const auto& term_of) {
      Line terms(values.size());
      std::ranges::transform(values, terms.begin(), [&](double x) { return scale * term_of(x); });
      normalise(terms);
      add_in_lanes(terms, 1);
    };
    attempt([](double x) { return x; });
    attempt([](double x) { return x * x; });
    attempt([&](double x) { return std::exp(x - largest); });
  }
}

void Trials::take_running_mean(Line values) {
  normalise(values);
  const Accumulation errors =
      in_double_ ? errors_of_running_mean<double>(values) : errors_of_running_mean<float>(values);
  note(errors.in_operands);
  worst_variance_ = std::max(worst_variance_, errors.in_results);
}

void Trials::multiply(const Line& factors) {
  for (std::size_t block = 2; block / 8 < factors.size(); block *= 8) {
    note(in_double_ ? error_in_blocks<double>(factors, block)
                    : error_in_blocks<float>(factors, block));
  }
}

}  // namespace conformance::envelope
