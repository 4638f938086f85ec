#include "oracles/envelope/accumulation.h"

#include <numbers>
#include <span>

#include "oracles/envelope/lines.h"

namespace conformance::envelope {
namespace {

using Line = std::vector<double>;

/// A sum this short errs by no more than is allowed for any one operation.
constexpr std::size_t short_sum = 16;

/// Where a call has more terms than this, only some of its sums are tried.
constexpr std::size_t sampled_terms = std::size_t{1} << 22;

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
    // Knuth's TwoSum gives the error of an addition exactly.
    const Real next = sum + term;
    const Real taken = next - sum;
    drift.add((sum - (next - taken)) + (term - taken));
    sum = next;
    size += std::abs(terms[index]);
    const bool looks = index % short_sum == short_sum - 1 || index + 1 == terms.size();
    if (looks && size > 0) worst = std::max(worst, drift.reach() / size);
  }
  return worst;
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

/// The worst error of the ways in which one call's sums can be made. Pairwise sums err least.
class Trials {
 public:
  explicit Trials(DType working) : in_double_(working == DType::Float64) {}

  double worst() const { return worst_; }
  double eps() const { return precision_of(in_double_ ? DType::Float64 : DType::Float32).eps; }

  /// For sums that are not tried: the errors of `count` additions, each as likely up as down.
  void allow_chance(double count) { worst_ = std::max(worst_, std::sqrt(count) / 4 * eps()); }

  /// Forwards, backwards, and in the lanes of short and of long vectors.
  void add_up(Line terms) {
    normalise(terms);
    for (const std::size_t lanes : {1, 4, 16}) {
      if (terms.size() > lanes * short_sum) add_in_lanes(terms, lanes);
    }
    std::ranges::reverse(terms);
    add_in_lanes(terms, 1);
  }

  /// For a kernel whose terms are not to be seen. Equal or negligible operands make equal or
  /// negligible terms, so this tries the usual kinds of term, at a scale that is exact and at one
  /// that is not.
  void add_up_the_likes_of(const Line& values) {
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

  /// Unlike a sum, a product of factors near 1 errs most in pairs or in short blocks.
  void multiply(const Line& factors) {
    for (const std::size_t block : {std::size_t{2}, short_sum, factors.size()}) {
      worst_ = std::max(worst_, in_double_ ? error_in_blocks<double>(factors, block)
                                           : error_in_blocks<float>(factors, block));
    }
  }

 private:
  void add_in_lanes(const Line& terms, std::size_t lanes) {
    worst_ = std::max(worst_, in_double_ ? error_in_lanes<double>(terms, lanes)
                                         : error_in_lanes<float>(terms, lanes));
  }

  /// Sums of 16-bit floats are made in float32.
  bool in_double_;
  double worst_ = 0;
};

/// The real parts of a line, and then the imaginary ones if the dtype has them.
std::vector<Line> parts_of(const Operand& operand, const Lines& lines, std::int64_t start) {
  std::vector<Line> parts(is_complex(operand.dtype()) ? 2 : 1);
  for (const std::int64_t step : lines.steps) {
    const Number value = operand.clean()[start + step];
    parts.front().push_back(value.real());
    if (parts.size() == 2) parts.back().push_back(value.imag());
  }
  return parts;
}

/// Visits the parts of the lines that are long, up to about `limit` elements of them.
void for_long_lines(const Operand& operand, const Lines& lines, std::size_t limit,
                    const auto& visit) {
  if (operand.runs.empty() || lines.steps.size() <= short_sum) return;
  const std::size_t stride = 1 + (operand.size() - 1) / limit;
  for (std::size_t line = 0; line < lines.starts.size(); line += stride) {
    for (Line& part : parts_of(operand, lines, lines.starts[line])) visit(std::move(part));
  }
}

void try_listed_terms(const KernelCall& call, Trials& trials) {
  const Operand& terms = call.operands.front();
  for_long_lines(terms, Lines(terms.eager.sizes, *call.axes), terms.size(),
                 [&](Line line) { trials.add_up(std::move(line)); });
}

void try_products(const KernelCall& call, Trials& trials) {
  std::vector<const Operand*> tensors;
  for (const Operand& operand : call.operands) {
    if (!operand.literal) tensors.push_back(&operand);
  }
  const Operand& left = *tensors[tensors.size() - 2];
  const Operand& right = *tensors.back();
  const Shape& sizes = right.eager.sizes;
  const Lines rows(left.eager.sizes, std::array<std::int64_t, 1>{-1});
  const Lines columns(sizes, std::array<std::int64_t, 1>{sizes.size() == 1 ? -1 : -2});
  const std::size_t length = rows.steps.size();
  if (length <= short_sum || left.runs.empty() || right.runs.empty()) return;

  const std::size_t width = sizes.size() == 1 ? 1 : sizes.back();
  const std::size_t height = rows.starts.size() / (columns.starts.size() / width);
  const std::size_t count = rows.starts.size() * width;
  const std::size_t stride = (count * length / sampled_terms) | 1;
  if (stride > 1) trials.allow_chance(length);
  for (std::size_t sum = 0; sum < count; sum += stride) {
    const std::size_t row = sum / width;
    const std::int64_t column = columns.starts[row / height * width + sum % width];
    // A complex product may be made of four real ones.
    const std::vector<Line> others = parts_of(right, columns, column);
    for (const Line& part : parts_of(left, rows, rows.starts[row])) {
      for (Line terms : others) {
        std::ranges::transform(terms, part, terms.begin(), std::multiplies{});
        trials.add_up(std::move(terms));
      }
    }
  }
}

/// An estimate of how many terms make one result, for a kernel that does not say.
std::int64_t term_count(const KernelCall& call) {
  std::int64_t count = 1;
  for (const Operand& operand : call.operands) {
    for (const Ensemble& result : call.results) {
      if (result.size() > 0) count = std::max<std::int64_t>(count, operand.size() / result.size());
    }
    if (call.traits.arithmetic == Arithmetic::Sum) continue;
    for (const std::int64_t size : operand.eager.sizes) count = std::max(count, size);
  }
  if (call.traits.arithmetic != Arithmetic::Sum) return count;
  // A sum of ones counts its terms.
  const auto sums =
      call.probe([](const Operand&, Numbers& values) { std::ranges::fill(values, 1); });
  for (const Numbers& of_result : sums.value_or(std::vector<Numbers>{})) {
    for (const Number sum : of_result) count = std::max<std::int64_t>(count, magnitude(sum));
  }
  return count;
}

void try_unknown_terms(const KernelCall& call, Trials& trials) {
  const bool along_axes = call.axes && call.traits.arithmetic != Arithmetic::Sum;
  const std::int64_t count = along_axes ? 0 : term_count(call);
  for (const Operand& operand : call.operands) {
    if (operand.size() == 0) continue;
    // Without axes, runs of neighbours stand in for the lines.
    const std::int64_t run = std::clamp<std::int64_t>(count, 1, operand.size());
    const Lines lines = along_axes ? Lines(operand.eager.sizes, *call.axes)
                                   : Lines({static_cast<std::int64_t>(operand.size()) / run, run},
                                           std::array<std::int64_t, 1>{1});
    const std::size_t length = std::max<std::size_t>(count, lines.steps.size());
    if (length > short_sum) trials.allow_chance(length);
    for_long_lines(operand, lines, sampled_terms / 16,
                   [&](const Line& line) { trials.add_up_the_likes_of(line); });
  }
}

double error_of_products(const KernelCall& call, Trials& trials) {
  const Operand& factors = call.operands.front();
  const Lines lines(factors.eager.sizes, call.axes.value_or(std::vector<std::int64_t>{}));
  const auto count = static_cast<double>(lines.steps.size());
  if (count <= short_sum) return 0;
  // A complex product has sums inside, whose errors are not tried.
  if (is_complex(factors.dtype())) return count / 8 * trials.eps();
  trials.allow_chance(count);
  for_long_lines(factors, lines, factors.size(), [&](const Line& line) { trials.multiply(line); });
  return trials.worst();
}

}  // namespace

double accumulation_error(const KernelCall& call, DType working) {
  if (call.traits.elementwise() || !rounds(call.traits.arithmetic)) return 0;
  if (call.results.front().size() == 0 ||
      std::ranges::all_of(call.operands,
                          [](const Operand& each) { return each.size() <= short_sum; })) {
    return 0;
  }
  Trials trials(working);
  if (call.traits.arithmetic == Arithmetic::Product) return error_of_products(call, trials);
  if (call.traits.arithmetic == Arithmetic::Factorization) {
    // Elimination works on each element once for each row.
    std::int64_t rows = 0;
    for (const Operand& operand : call.operands) {
      const std::span sizes(operand.eager.sizes);
      for (const std::int64_t size : sizes.last(std::min<std::size_t>(sizes.size(), 2))) {
        rows = std::max(rows, size);
      }
    }
    return static_cast<double>(rows) / 8 * trials.eps();
  }
  switch (call.traits.terms) {
    case Terms::Listed: try_listed_terms(call, trials); break;
    case Terms::Products: try_products(call, trials); break;
    case Terms::Scattered:
    case Terms::Unknown: try_unknown_terms(call, trials); break;
  }
  return trials.worst();
}

}  // namespace conformance::envelope
