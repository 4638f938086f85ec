#include "generators/frame.h"

#include <algorithm>

#include "generators/hazards.h"

namespace conformance {

const EagerValue& Frame::define_input(const std::string& name, EagerValue value) {
  if (!value.scalar) inputs_.insert(value.storage);
  return define(name, std::move(value));
}

const EagerValue& Frame::define(const std::string& name, EagerValue value) {
  return scope_[name] = std::move(value);
}

bool Frame::admits(const Statement& statement) const {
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
    return differentiable && views_input(*target);
  };
  return !forbidden && std::ranges::none_of(written_values(statement, scope_), joins_graph) &&
         is_defined(statement, *find_operator(statement.op), scope_);
}

Trial Frame::run(const Statement& statement) {
  if (!admits(statement)) return std::nullopt;
  Evaluation evaluation = evaluator_.run(statement, scope_);
  for (const EagerValue* target : written_values(statement, scope_)) {
    const std::size_t storage = target->storage;
    for (auto& [name, value] : scope_) {
      if (value.storage == storage) evaluator_.refresh(value);
    }
    if (!is_judgeable(*target, special_)) return std::nullopt;
  }
  for (const EagerValue& result : evaluation.results) {
    if (!result.scalar && forbidden_.contains(result.dtype())) return std::nullopt;
    if (!is_judgeable(result, special_)) return std::nullopt;
  }
  return evaluation;
}

}  // namespace conformance
