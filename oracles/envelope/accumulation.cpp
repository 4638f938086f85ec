#include "oracles/envelope/accumulation.h"

#include <span>

#include "oracles/envelope/lines.h"
#include "oracles/envelope/trials.h"

namespace conformance::envelope {
namespace {

/// Where a call has more terms than this, only some of its sums are tried.
constexpr std::size_t sampled_terms = std::size_t{1} << 22;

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
    for_long_lines(operand, lines, sampled_terms / 16, [&](const Line& line) {
      trials.add_up_the_likes_of(line);
      if (call.traits.terms == Terms::Deviations) trials.take_running_mean(line);
    });
  }
}

void try_factors(const KernelCall& call, Trials& trials) {
  const Operand& factors = call.operands.front();
  const Lines lines(factors.eager.sizes, call.axes.value_or(std::vector<std::int64_t>{}));
  if (lines.steps.size() <= short_sum) return;
  // A complex product has sums inside, whose errors are not tried.
  if (is_complex(factors.dtype())) return trials.allow_bias(lines.steps.size());
  trials.allow_chance(lines.steps.size());
  for_long_lines(factors, lines, factors.size(), [&](const Line& line) { trials.multiply(line); });
}

/// Elimination works on each element once for each row.
void allow_for_elimination(const KernelCall& call, Trials& trials) {
  for (const Operand& operand : call.operands) {
    const std::span sizes(operand.eager.sizes);
    for (const std::int64_t size : sizes.last(std::min<std::size_t>(sizes.size(), 2))) {
      trials.allow_bias(size);
    }
  }
}

}  // namespace

Accumulation accumulation_errors(const KernelCall& call, DType working) {
  const auto is_short = [](const Operand& operand) { return operand.size() <= short_sum; };
  if (call.traits.elementwise() || !rounds(call.traits.arithmetic) ||
      call.results.front().size() == 0 || std::ranges::all_of(call.operands, is_short)) {
    return {};
  }
  Trials trials(working);
  if (call.traits.arithmetic == Arithmetic::Product) {
    try_factors(call, trials);
  } else if (call.traits.arithmetic == Arithmetic::Factorization) {
    allow_for_elimination(call, trials);
  } else if (call.traits.terms == Terms::Listed) {
    try_listed_terms(call, trials);
  } else if (call.traits.terms == Terms::Products) {
    try_products(call, trials);
  } else {
    try_unknown_terms(call, trials);
  }
  return trials.worst();
}

}  // namespace conformance::envelope
