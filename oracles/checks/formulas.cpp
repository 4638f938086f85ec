#include "oracles/checks/formulas.h"

#include <algorithm>
#include <random>
#include <set>

#include "oracles/envelope/slope.h"
#include "oracles/reference.h"
#include "oracles/torch/interpreter.h"
#include "program/flow/construct.h"
#include "program/inputs.h"

namespace conformance::checks {
namespace {

using envelope::Direction;

Direction random_direction(const Program& program, const std::optional<std::string>& only) {
  std::mt19937_64 random;
  const auto draw = [&] { return static_cast<double>(random() >> 11) * 0x1p-52 - 1; };
  Direction direction;
  for (const Tensor& leaf : program.tensors) {
    if (!leaf.requires_grad || only.value_or(leaf.name) != leaf.name ||
        shares_storage(program, leaf))
      continue;
    for (std::int64_t index = 0; index < element_count(leaf.sizes); ++index) {
      const double real = draw();
      direction[leaf.name].emplace_back(real, is_complex(leaf.dtype) ? draw() : 0);
    }
  }
  return direction;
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

/// Eager, with NaN for the gradients that some operators hand to their operands.
class Poisoner : public bridge::Interpreter {
 public:
  Poisoner(const Program& program, std::set<std::string> operators)
      : Interpreter(program), operators_(std::move(operators)) {}

 private:
  std::vector<bridge::Value> execute(const Statement& statement,
                                     const bridge::Lookup& lookup) override {
    for (const std::string& name : operands(statement)) {
      const bridge::Value value = lookup(name);
      if (!operators_.contains(statement.op) || !value.isTensor()) continue;
      // The gradient of a view that is written to goes straight to its base.
      const at::Tensor& operand = value.toTensor();
      const at::Tensor target(mutates(statement) && operand.is_view() ? operand._base() : operand);
      if (!target.requires_grad()) continue;
      target.register_hook([](const at::Tensor& gradient) {
        return gradient.defined() ? gradient.mul(std::numeric_limits<double>::quiet_NaN())
                                  : gradient;
      });
    }
    return Interpreter::execute(statement, lookup);
  }

  std::set<std::string> operators_;
};

}  // namespace

bool slopes_disagree(const Program& program, std::size_t call,
                     const std::optional<std::string>& leaf) {
  const Direction direction = random_direction(program, leaf);
  if (direction.empty()) return false;
  const auto slope = envelope::measure_slope(program, call, direction);
  return slope && !slope->agrees();
}

std::vector<bool> reach_of_wrong_formulas(const Program& program, std::size_t backward,
                                          const std::string& leaf) {
  const Call& call = program.call(program.steps.at(backward).as<Backward>()->call);
  const Trace trace = trace_reference(program);
  std::set<std::string> refuted;
  for (const Statement* statement : operators_in(program.function(call.function).body)) {
    const Program alone = isolate(*statement, trace.calls.at(call.name));
    if (!alone.steps.empty() && slopes_disagree(alone, 0)) refuted.insert(statement->op);
  }
  std::vector<bool> reached;
  if (refuted.empty()) return reached;
  const Execution poisoned = Poisoner(program, refuted).run_program();
  if (backward >= poisoned.size()) return reached;
  const Observation* gradient = find_named(poisoned[backward].observations, leaf);
  for (std::int64_t index = 0; gradient && index < gradient->values.data.size(); ++index) {
    reached.push_back(!envelope::is_finite(gradient->values.data.get(index).to_complex()));
  }
  return reached;
}

}  // namespace conformance::checks
