#include "reports/severity.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "reports/tolerances.h"

namespace conformance {
namespace {

/// Outside this, a square overflows or underflows. For float16 that would take in everyday
/// numbers, so there it is the normal numbers up to an eighth of the largest.
std::pair<double, double> ordinary_magnitudes(DType dtype) {
  if (real_dtype(dtype) == DType::Float16) return {0x1p-14, 0x1p13};
  if (real_dtype(dtype) == DType::Float64) return {0x1p-511, 0x1p512};
  return {0x1p-63, 0x1p64};
}

bool is_extreme(const Scalar& value, DType dtype) {
  // Small integers wrap in everyday use.
  if (dtype == DType::Int32) return std::abs(value.to_double()) >= 0x1p30;
  if (dtype == DType::Int64) return std::abs(value.to_double()) >= 0x1p62;
  if (!is_inexact(dtype)) return false;
  const std::pair<double, double> range = ordinary_magnitudes(dtype);
  const auto is_ordinary = [&](double part) {
    return part == 0 || (range.first <= std::abs(part) && std::abs(part) < range.second);
  };
  return !is_ordinary(value.to_complex().real()) || !is_ordinary(value.to_complex().imag());
}

/// A huge integer literal is most often the open end of a slice.
bool is_extreme_literal(const Argument& argument) {
  const auto* value = argument.as<Scalar>();
  return value && value->category() >= Category::Floating && is_extreme(*value, DType::Complex64);
}

bool has_extreme_data(const Program& program) {
  return std::ranges::any_of(program.tensors, [&](const Tensor& tensor) {
    const Elements data = initial_values(program, tensor).data;
    for (std::int64_t index = 0; index < data.size(); ++index) {
      if (is_extreme(data.get(index), data.dtype())) return true;
    }
    return false;
  });
}

bool has_extreme_literals(const Program& program) {
  bool found = std::ranges::any_of(program.state, is_extreme_literal, &State::initial);
  const auto note = [&](const Argument& argument) {
    found = found || is_extreme_literal(argument);
  };
  for (const Function& function : program.functions) {
    for (const Statement* statement : statements_in(function.body)) for_each_leaf(*statement, note);
  }
  for (const Step& step : program.steps) {
    if (const auto* call = step.as<Call>()) std::ranges::for_each(call->arguments, note);
    if (const auto* set = step.as<SetState>()) note(set->value);
  }
  return found;
}

bool needs_extreme_values(const Finding& finding) {
  const std::vector<WrongElement>& elements = finding.judgement.discrepancy->elements;
  if (elements.empty()) return false;
  // A NaN that only the compiler makes, from ordinary data, is as grave as any wrong number.
  const auto should_not_be_finite = [](const WrongElement& element) {
    return !std::isfinite(std::abs(element.eager.to_complex()));
  };
  if (std::ranges::all_of(elements, should_not_be_finite)) return true;
  // Only reduction shows that the failure needs what the program has.
  return !finding.unreduced &&
         (has_extreme_data(finding.program) || has_extreme_literals(finding.program));
}

bool is_death(const Failure& failure) {
  return failure.type == "signal" || failure.type == "exit" || failure.type == "memory limit" ||
         failure.type.ends_with("Sanitizer");
}

}  // namespace

Severity severity_of(const Finding& finding) {
  const Judgement& judgement = finding.judgement;
  if (judgement.verdict == Verdict::Timeout) return Severity::Hang;
  if (judgement.verdict == Verdict::Crash) {
    return judgement.failure && is_death(*judgement.failure) ? Severity::Death : Severity::Crash;
  }
  if (!judgement.discrepancy) return Severity::Silent;
  if (judgement.discrepancy->check == Check::LostError) return Severity::LostError;
  if (judgement.discrepancy->check == Check::Strides) return Severity::Strides;
  return needs_extreme_values(finding) ? Severity::Extreme : Severity::Silent;
}

void rank(std::vector<Finding>& findings) {
  // A severity reads all of a program's data, so each is worked out once.
  std::vector<std::tuple<Severity, bool, Status, std::int64_t, std::size_t>> keys;
  for (const Finding& finding : findings) {
    keys.emplace_back(severity_of(finding), gap_of(finding) == Gap::WithinDefaults, finding.status,
                      -finding.hits, keys.size());
  }
  std::ranges::sort(keys);
  std::vector<Finding> ranked;
  for (const auto& key : keys) ranked.push_back(std::move(findings[std::get<std::size_t>(key)]));
  findings = std::move(ranked);
}

}  // namespace conformance
