#include <algorithm>
#include <random>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "oracles/checks/checks.h"
#include "oracles/envelope/slope.h"
#include "oracles/reference.h"
#include "program/flow/construct.h"
#include "program/inputs.h"

namespace conformance::checks {
namespace {

using envelope::Direction;
using envelope::Number;
using envelope::Numbers;

/// How many elements of one gradient are measured, in search of one that is wrong.
constexpr std::int64_t search_limit = 256;

/// The first call, if its backward follows at once and autograd sees all that the call does.
/// Formulas do not change from call to call, and later ones can inherit a history.
std::optional<std::size_t> call_to_measure(const Evidence& evidence) {
  const Program& program = evidence.program;
  const auto first =
      std::ranges::find_if(program.steps, [](const Step& step) { return step.as<Call>(); });
  const std::size_t step = first - program.steps.begin();
  if (step + 1 >= evidence.eager.size() || !program.steps[step + 1].as<Backward>() ||
      program.steps[step + 1].raises) {
    return std::nullopt;
  }
  const Function& function = program.function(first->as<Call>()->function);
  // A mode can hide work from autograd, and a branch can make a step in the function.
  if (!is_straight_line(function)) return std::nullopt;
  const bool writes = std::ranges::any_of(function.body, mutates);
  const auto shares = [&](const Tensor& tensor) { return shares_storage(program, tensor); };
  if (writes && std::ranges::any_of(program.tensors, shares)) return std::nullopt;
  return step;
}

Direction random_direction(const Program& program) {
  std::mt19937_64 random;
  const auto draw = [&] { return static_cast<double>(random() >> 11) * 0x1p-52 - 1; };
  Direction direction;
  for (const Tensor& leaf : program.tensors) {
    if (!leaf.requires_grad || shares_storage(program, leaf)) continue;
    for (std::int64_t index = 0; index < element_count(leaf.sizes); ++index) {
      const double real = draw();
      direction[leaf.name].emplace_back(real, is_complex(leaf.dtype) ? draw() : 0);
    }
  }
  return direction;
}

/// The element, if the measured gradient there is not the one that eager's formulas give.
std::optional<WrongElement> measure_element(const Program& program, std::size_t call,
                                            const Pair& pair, std::int64_t position) {
  const Elements& eager = pair.eager->values.data;
  Number measured;
  Number claimed;
  bool agrees = true;
  for (const Number axis : {Number(1, 0), Number(0, 1)}) {
    if (axis.imag() != 0 && !is_complex(eager.dtype())) continue;
    Direction direction = {{pair.eager->name, Numbers(eager.size())}};
    direction.begin()->second[position] = axis;
    const auto slope = envelope::measure_slope(program, call, direction);
    if (!slope) return std::nullopt;
    measured += axis * slope->measured;
    claimed += axis * slope->claimed;
    agrees &= slope->agrees();
  }
  const WrongElement element{
      position, eager.get(position), pair.compiled->values.data.get(position),
      Scalar(measured).to(category_of(eager.dtype())), std::abs(claimed - measured) / 2};
  const bool wrong = std::abs(element.compiled.to_complex() - measured) > element.tolerance;
  return !agrees && wrong ? std::optional(element) : std::nullopt;
}

bool slopes_disagree(const Program& program, std::size_t call) {
  const Direction direction = random_direction(program);
  if (direction.empty()) return false;
  const auto slope = envelope::measure_slope(program, call, direction);
  return slope && !slope->agrees();
}

/// Values of the same type that are smooth enough to differentiate at.
DenseTensor ordinary_values(DenseTensor values, std::mt19937_64& random) {
  std::uniform_real_distribution<double> part(0.3, 0.9);
  for (std::int64_t index = 0; is_inexact(values.dtype()) && index < values.data.size(); ++index) {
    values.data.set(index, std::complex{part(random), part(random)});
  }
  return values;
}

/// The statement's out-of-place form on fresh leaves, and its backward. It is empty if eager
/// refuses.
Program isolate(Statement statement, const TracedCall& values) {
  if (statement.op.ends_with('_')) {
    statement.op.pop_back();
    statement.results = {"_result"};
  }
  Program program;
  Function function{.name = "_fn", .body = {statement}, .returns = statement.results};
  Call call{.name = "_out", .function = function.name};
  std::mt19937_64 random;
  for (const std::string& name : operands(statement)) {
    if (!values.contains(name)) return {};
    if (std::ranges::count(function.parameters, name) > 0) continue;
    const TracedValue& value = values.at(name);
    function.parameters.push_back(name);
    call.arguments.push_back(value.scalar ? literal(value.values.data.get(0)) : variable(name));
    if (!value.scalar)
      add_tensor(program, name, ordinary_values(value.values, random)).requires_grad =
          value.requires_grad;
  }
  program.functions = {function};
  program.steps = {{call}};
  const Trace trace = trace_reference(program);
  if (trace.failed_step) return {};
  Backward backward{call.name};
  for (const std::string& name : function.returns) {
    const DenseTensor& result = trace.calls.at(call.name).at(name).values;
    backward.cotangents.emplace_back(
        add_tensor(program, "_grad_" + name, ordinary_values(result, random)).name);
  }
  program.steps.push_back({backward});
  return program;
}

}  // namespace

bool eager_gradient_is_wrong(const Evidence& evidence) {
  const std::optional<std::size_t> call = call_to_measure(evidence);
  return call && slopes_disagree(evidence.program, *call);
}

bool has_wrong_formula(const Program& program, std::size_t backward) {
  const Call& call = program.call(program.steps.at(backward).as<Backward>()->call);
  const Trace trace = trace_reference(program);
  const Block& body = program.function(call.function).body;
  return std::ranges::any_of(operators_in(body), [&](const Statement* statement) {
    const Program alone = isolate(*statement, trace.calls.at(call.name));
    return !alone.steps.empty() && slopes_disagree(alone, 0);
  });
}

Objection check_finite_differences(const Evidence& evidence) {
  if (!evidence.shares_formulas || !eager_gradient_is_wrong(evidence)) return std::nullopt;
  const std::size_t call = *call_to_measure(evidence);
  for (const Pair& pair : evidence.pairs) {
    if (pair.step != call + 1 || !pair.eager || !pair.compiled ||
        shares_storage(evidence.program, evidence.program.tensor(pair.eager->name))) {
      continue;
    }
    const DenseTensor& gradient = pair.eager->values;
    for (std::int64_t position = 0; position < std::min(gradient.data.size(), search_limit);
         ++position) {
      const auto element = measure_element(evidence.program, call, pair, position);
      if (!element) continue;
      Judgement judgement = mismatch(
          Check::Gradient, pair,
          fmt::format("is wrong in eager too: at {} finite differences give {}, compiled {}",
                      unravel(position, gradient.sizes), text_of(element->precise),
                      text_of(element->compiled)));
      judgement.discrepancy->elements = {*element};
      judgement.discrepancy->wrong_count = 1;
      return judgement;
    }
  }
  return std::nullopt;
}

}  // namespace conformance::checks
