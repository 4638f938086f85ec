#include "oracles/envelope/calculations.h"

#include <stdexcept>

namespace conformance::envelope {
namespace {

using enum Calculation;

/// How far from eager's value a correct one can lie.
double reach(const Ensemble& value) {
  if (value.runs.empty()) return 0;
  return (4 * value.spread(0)) + distance(value.clean()[0], value.eager.data.get(0).to_complex());
}

bool is_near_a_step(Calculation calculation, std::span<const Ensemble> operands) {
  const Ensemble& left = operands.front();
  const Ensemble& right = operands.back();
  const Number a = left.eager.data.get(0).to_complex();
  const Number b = right.eager.data.get(0).to_complex();
  const auto is_near_an_integer = [](double value, double margin) {
    return std::abs(value - std::round(value)) <= margin;
  };
  if (Lt <= calculation && calculation <= Ne) return distance(a, b) <= reach(left) + reach(right);
  switch (calculation) {
    case And:
    case Or:
    case Not:
    case Bool: return std::abs(a) <= reach(left) && reach(left) > 0;
    case Int: return is_near_an_integer(a.real(), reach(left));
    case TrueDiv: return std::abs(b) <= 4 * reach(right);
    case FloorDiv:
    case Mod:
      return is_near_an_integer(a.real() / b.real(),
                                (reach(left) + (std::abs(a / b) * reach(right))) / std::abs(b));
    default: return false;
  }
}

Ensemble evaluate(Calculation calculation, std::span<const Ensemble> operands) {
  std::vector<Scalar> values;
  for (const Ensemble& operand : operands) values.push_back(operand.eager.data.get(0));
  const Scalar eager = calculate(calculation, values);
  Ensemble result({{}, Elements(widest_dtype(eager.category()), std::vector{eager})});
  if (is_near_a_step(calculation, operands)) result.taint_all({Rule::Instability});
  if (!is_inexact(result.dtype())) return result;
  for (std::size_t run = 0; run < run_count; ++run) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      if (operands[index].runs.empty()) continue;
      values[index] = Scalar(operands[index].runs[run][0]).to(values[index].category());
    }
    result.runs.push_back({calculate(calculation, values).to_complex()});
  }
  return result;
}

}  // namespace

Ensemble calculate_runs(Calculation calculation, std::span<const Ensemble> operands) {
  try {
    return evaluate(calculation, operands);
  } catch (const std::runtime_error&) {
    Ensemble unknown = operands.front();
    unknown.taint_all({Rule::Instability});
    return unknown;
  }
}

}  // namespace conformance::envelope
