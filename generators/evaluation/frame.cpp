#include "generators/evaluation/frame.h"

#include <algorithm>
#include <cmath>

#include "generators/evaluation/hazards.h"
#include "generators/evaluation/scale.h"
#include "program/flow/autograd.h"
#include "program/flow/calculation.h"
#include "program/flow/combinator.h"
#include "program/flow/errors.h"
#include "program/running_statistics.h"

namespace conformance {

const EagerValue& Frame::define_input(const std::string& name, EagerValue value) {
  if (!value.scalar) inputs_.insert(value.storage);
  return define(name, std::move(value));
}

const EagerValue& Frame::define(const std::string& name, EagerValue value) {
  return scope_[name] = std::move(value);
}

void Frame::forget(const std::string& name) {
  scope_.erase(name);
  walker_.forget(name);
}

const EagerValue& Frame::value_of(const std::string& name) {
  const Argument value = walker_.value_of(name);
  if (const auto* read = value.as<Variable>()) return scope_.at(read->name);
  return define(name + "#constant", evaluator_.create(*value.as<Scalar>()));
}

bool Frame::admits(const Statement& statement) const {
  if (autograd::is_request(statement)) return true;
  bool forbidden = false;
  bool differentiable = false;
  for_each_leaf(statement, [&](const Argument& argument) {
    if (!argument.as<Variable>()) return;
    const EagerValue& operand = scope_.at(argument.as<Variable>()->name);
    forbidden |= !operand.scalar && forbidden_.contains(operand.dtype());
    differentiable |= operand.requires_grad;
  });
  // The inputs would join the autograd graph in ways that depend on which is a view of which, and
  // a program records only that they share a storage.
  const auto joins_graph = [&](const EagerValue* target) {
    return differentiable && modes().records() && views_input(*target) &&
           updated_statistics(statement).empty();
  };
  const Operator& op = *find_operator(statement.op);
  return !forbidden && std::ranges::none_of(written_values(statement, scope_), joins_graph) &&
         is_affordable(statement, op, scope_) && is_defined(statement, op, scope_);
}

Trial Frame::run_resolved(const Statement& statement) {
  if (!admits(statement)) return std::nullopt;
  Evaluation evaluation = evaluator_.run(statement, scope_, modes());
  const auto is_fit = [&, most = most_elements(statement, scope_)](const EagerValue& value) {
    return value.count() <= most && is_judgeable(value, special_);
  };
  for (const EagerValue* target : written_values(statement, scope_)) {
    const std::size_t storage = target->storage;
    for (auto& [name, value] : scope_) {
      if (value.storage == storage) evaluator_.refresh(value);
    }
    if (!is_fit(*target)) return std::nullopt;
  }
  for (const EagerValue& result : evaluation.results) {
    if (!result.scalar && forbidden_.contains(result.dtype())) return std::nullopt;
    if (!is_fit(result)) return std::nullopt;
  }
  return evaluation;
}

void Frame::note_saves(const Statement& statement, const std::vector<EagerValue>& results) {
  if (autograd::is_request(statement)) return;
  const Operator& op = *find_operator(statement.op);
  if (op.group == Group::View || op.has(Trait::SavesNothing) ||
      std::ranges::none_of(results, &EagerValue::requires_grad)) {
    return;
  }
  for (const std::string& name : operands(statement)) saved_.insert(scope_.at(name).storage);
  for (const EagerValue& result : results) saved_.insert(result.storage);
}

Trial Frame::perform(const Statement& statement) {
  // A compiler unrolls Python's loops, and may compile a graph for each iteration. It traces the
  // helper of a combinator once.
  const bool is_traced_whole = is_combinator(statement) || statement.op == "py.checkpoint";
  operators_left_ = is_traced_whole ? 300 : 40;
  try {
    walker_.run(statement);
    // What it saves for the backward is up to PyTorch.
    if (is_traced_whole && std::ranges::any_of(scope_, [](const auto& variable) {
          return variable.second.requires_grad;
        })) {
      for (const auto& [name, value] : scope_) saved_.insert(value.storage);
    }
    return Evaluation{};
  } catch (const Stop& stop) {
    return stop.trial;
  } catch (const PythonError& error) {
    raised_on_purpose_ = true;
    return Evaluation{.error = error.what()};
  } catch (const FormatLimit&) {
    return std::nullopt;
  }
}

void Frame::operate(const Statement& statement, const Modes& /*modes*/) {
  if (--operators_left_ < 0) throw Stop{};
  Trial trial = run_resolved(statement);
  if (!succeeded(trial)) throw Stop{std::move(trial)};
  if (trial->results.size() < statement.results.size()) throw Stop{};
  note_saves(statement, trial->results);
  for (std::size_t index = 0; index < statement.results.size(); ++index) {
    define(statement.results[index], std::move(trial->results[index]));
  }
}

void Frame::compute(const Statement& statement) {
  std::vector<Scalar> values;
  for (const Argument& operand : statement.arguments) {
    const auto* read = operand.as<Variable>();
    values.push_back(read ? number(read->name) : *operand.as<Scalar>());
  }
  const Scalar result = calculate(calculation_of(statement), values);
  // Releases of Python differ on complex numbers that are not finite.
  if (!(std::abs(result.to_complex()) < 1e6)) throw Stop{};
  define(statement.results[0], evaluator_.create(result));
}

void Frame::measure(const std::string& result, const std::string& tensor,
                    std::optional<std::int64_t> axis) {
  const EagerValue& value = scope_.at(tensor);
  define(result, evaluator_.create(Scalar(axis ? value.sizes()[*axis] : value.count())));
}

std::optional<TensorKind> Frame::kind_of(const std::string& variable) {
  const EagerValue& value = scope_.at(variable);
  return value.scalar ? std::nullopt : std::optional(TensorKind{value.dtype(), value.rank()});
}

Scalar Frame::number(const std::string& variable) { return scope_.at(variable).values.data.get(0); }

bool Frame::truth(const std::string& variable, const Statement& /*asker*/) {
  if (scope_.at(variable).count() != 1) throw Stop{};
  return number(variable).to_bool();
}

}  // namespace conformance
