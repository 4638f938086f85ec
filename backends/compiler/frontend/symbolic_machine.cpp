#include "backends/compiler/frontend/symbolic_machine.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "backends/compiler/errors.h"
#include "backends/compiler/faults.h"
#include "backends/compiler/frontend/explain.h"
#include "backends/compiler/ir/arithmetic.h"
#include "program/flow/autograd.h"
#include "program/flow/calculation.h"
#include "program/flow/errors.h"

namespace conformance::compiler::frontend {
namespace {

/// A calculation on numbers that are known only at run time. Later code was traced for one kind of
/// result, or for one class of error, so it is a guard on those too.
struct RunTimeCalculation {
  Calculation calculation;
  std::vector<Number> operands;
  std::string traced_outcome;

  Scalar evaluate(const Frame& frame) const {
    std::vector<Scalar> values;
    values.reserve(operands.size());
    for (const auto& [value, slot] : operands) values.push_back(slot ? frame.number(*slot) : value);
    return calculate(calculation, values);
  }

  /// Sets `result`, if there is one.
  std::string outcome(const Frame& frame, Scalar& result) const {
    try {
      result = evaluate(frame);
      return std::string(name_of(result.category()));
    } catch (const PythonError& error) {
      return error.type;
    } catch (const FormatLimit&) {
      return std::string(FormatLimit::type);
    }
  }

  bool operator()(Frame& frame) const {
    Scalar result;
    if (outcome(frame, result) != traced_outcome) return false;
    frame.slots.emplace_back(result);
    return true;
  }
};

/// Lets the result of arithmetic on sizes be a size in its turn.
void note_size(Guards& guards, Slot slot, const RunTimeCalculation& action) {
  using enum Calculation;
  const Calculation kind = action.calculation;
  const auto is_count = [](const Number& operand) {
    return operand.value.category() == Category::Integer &&
           (!operand.slot || operand.value.to_int() >= 2);
  };
  if ((kind != Add && kind != Sub && kind != Mul && kind != FloorDiv) ||
      !std::ranges::all_of(action.operands, is_count)) {
    return;
  }
  guards.derive(slot, [&guards, kind, operands = action.operands] {
    const Size left = guards.size_of(operands[0]);
    const Size right = guards.size_of(operands[1]);
    if (kind == FloorDiv) return guards.divide(left, right);
    return kind == Add ? left + right : kind == Sub ? left - right : left * right;
  });
}

/// Answers a request to autograd, unless eager has to: the graph breaks at a backward of the
/// program's own.
bool needs_fallback(TraceState& state, const Statement& request) {
  // The fallback sees one statement at a time, and so nothing of how a tensor came about.
  if (request.op != autograd::attach) {
    throw Unsupported("the compiler takes no derivative inside a function");
  }
  const auto names = [&](std::size_t list) {
    return operands({.arguments = {request.arguments[list]}});
  };
  for (const std::string& input : names(1)) {
    if (state.variables.at(input).requires_grad()) return true;
  }
  auto result = request.results.begin();
  for (const std::string& output : names(0))
    state.variables[*result++] = state.variables.at(output);
  return false;
}

}  // namespace

Tensor SymbolicMachine::tensor(const Argument& value) const {
  const auto* read = value.as<Variable>();
  return read != nullptr ? state_.variables.at(read->name)
                         : scope_.make(Number{*value.as<Scalar>()});
}

void SymbolicMachine::operate(const Statement& statement, const Modes& modes) {
  if (autograd::is_request(statement) && !needs_fallback(state_, statement)) return;
  state_.modes = modes;
  if (const Fault* fault = scope_.recording.options().fault) {
    plant(*fault, state_.modes, has_resumed_);
  }
  try {
    trace_statement(state_, statement);
  } catch (const ProgramError& error) {
    throw ProgramError(fmt::format("{}: {}", statement.op, error.what()));
  }
  for (const std::string& name : operands(statement)) unread_.erase(name);
  unread_.insert(statement.results.begin(), statement.results.end());
}

void SymbolicMachine::compute(const Statement& statement) {
  Recording& recording = scope_.recording;
  RunTimeCalculation action{calculation_of(statement)};
  for (const Argument& operand : statement.arguments) {
    action.operands.push_back(*tensor(operand)->number);
  }
  Number result;
  if (std::ranges::any_of(action.operands, [](const Number& operand) { return !!operand.slot; })) {
    action.traced_outcome = action.outcome(recording.frame(), result.value);
    result.slot = recording.next_slot();
    recording.append({ActionKind::Guard,
                      fmt::format("{} gives {}, in ${}", describe(statement), action.traced_outcome,
                                  *result.slot),
                      action});
    note_size(scope_.guards, *result.slot, action);
  }
  result.value = action.evaluate(recording.frame());
  state_.variables[statement.results[0]] = scope_.make(result);
}

void SymbolicMachine::measure(const std::string& result, const std::string& tensor,
                              std::optional<std::int64_t> axis) {
  const Sizes& sizes = state_.variables.at(tensor).sizes();
  state_.variables[result] =
      scope_.make(scope_.guards.number_of(axis ? sizes[*axis] : product(sizes)));
}

std::optional<TensorKind> SymbolicMachine::kind_of(const std::string& variable) {
  const Tensor value = state_.variables.at(variable);
  if (value.is_number()) return std::nullopt;
  return TensorKind{value.dtype(), value.rank()};
}

Scalar SymbolicMachine::number(const std::string& variable) {
  return scope_.guards.fix(*state_.variables.at(variable)->number);
}

bool SymbolicMachine::branch(const Statement& asker, Slot slot, bool (*test)(const Datum&)) {
  const bool answer = test(scope_.recording.frame().slots[slot]);
  scope_.recording.append({ActionKind::Branch,
                           fmt::format("{} finds ${} {}", describe(asker), slot, answer),
                           [=](Frame& frame) { return test(frame.slots[slot]) == answer; }});
  return answer;
}

bool SymbolicMachine::truth(const std::string& variable, const Statement& asker) {
  const Tensor value = state_.variables.at(variable);
  if (value.is_number()) {
    const auto& [number, slot] = *value->number;
    if (!slot) return number.to_bool();
    return branch(asker, *slot, [](const Datum& held) { return std::get<Scalar>(held).to_bool(); });
  }
  require(std::ranges::all_of(value.sizes(), [](const Size& size) { return size == 1; }),
          "the truth of a tensor of {} is ambiguous", value.layout().type());
  unread_.erase(variable);
  const Value is_set = reshape(convert(detach(value.value()), DType::Bool), {});
  return branch(asker, end_graph({{is_set, {}}}, asker, "it depends on a tensor's data"),
                [](const Datum& held) { return *std::get<Array>(held).data() != std::byte{0}; });
}

void SymbolicMachine::break_graph(const Statement& asker) {
  end_graph({}, asker, "the program asks for it");
}

void SymbolicMachine::on_rebinding(const std::string& name, const Argument& value) {
  if (const auto* read = value.as<Variable>()) rebound_[name] = read->name;
}

Slot SymbolicMachine::end_graph(std::vector<Request> requests, const Statement& asker,
                                std::string_view reason) {
  note_break(scope_.recording, asker, reason);
  for (const auto& [name, variable] : std::exchange(rebound_, {})) unread_.insert(variable);
  for (const std::string& name : std::exchange(unread_, {})) {
    Tensor& carried = state_.variables.at(name);
    if (carried.is_number()) continue;
    const Value value = carried.value();
    if (!is_source(value.primitive()) && !scope_.stager.places().contains(value.id()) &&
        std::ranges::count(requests, value, &Request::value) == 0) {
      requests.push_back({value, row_major_strides(value.sizes())});
    }
    if (const Fault* fault = scope_.recording.options().fault) plant(*fault, carried);
  }
  has_resumed_ = true;
  return scope_.stager.launch(requests);
}

}  // namespace conformance::compiler::frontend
