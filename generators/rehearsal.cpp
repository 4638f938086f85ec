#include "generators/rehearsal.h"

#include <algorithm>

#include "generators/hazards.h"

namespace conformance {

void Rehearsal::restart() {
  evaluator_.reset();
  storages_.clear();
  tensors_.clear();
  outputs_.clear();
  grad_enabled_ = true;
  for (const State& state : sketch_.program.state) state_[state.name] = state.initial;
  for (const Step& step : sketch_.program.steps) perform(step);
}

Trial Rehearsal::perform(const Step& step) {
  return std::visit([&](const auto& action) { return perform(action); }, step.action);
}

const EagerValue& Rehearsal::tensor(const std::string& name) {
  if (const auto found = tensors_.find(name); found != tensors_.end()) {
    evaluator_.refresh(found->second);
    return found->second;
  }
  const Tensor& tensor = sketch_.program.tensor(name);
  const auto [storage, is_new] = storages_.try_emplace(tensor.storage);
  if (is_new) storage->second = evaluator_.allocate(sketch_.program.storage(tensor.storage).data);
  return tensors_[name] = evaluator_.create(tensor, storage->second);
}

EagerValue Rehearsal::resolve(const Argument& argument) {
  if (const auto* variable = argument.as<Variable>()) return tensor(variable->name);
  return evaluator_.create(*argument.as<Scalar>());
}

Trial Rehearsal::perform(const Call& call) {
  const Function& function = sketch_.program.function(call.function);
  Frame frame(evaluator_, forbidden_, sketch_.special);
  for (const auto& [name, value] : state_) frame.define_input(name, resolve(value));
  for (std::size_t index = 0; index < call.arguments.size(); ++index) {
    frame.define_input(function.parameters[index], resolve(call.arguments[index]));
  }
  for (const Statement& statement : function.body) {
    Trial trial = frame.run(statement);
    // Only the last statement is ever meant to raise.
    if (!succeeded(trial)) return &statement == &function.body.back() ? trial : std::nullopt;
    for (std::size_t index = 0; index < statement.results.size(); ++index) {
      frame.define(statement.results[index], std::move(trial->results[index]));
    }
  }
  std::vector<EagerValue>& outputs = outputs_[call.name];
  for (const std::string& name : function.returns) outputs.push_back(frame.scope().at(name));
  return Evaluation{};
}

Trial Rehearsal::perform(const Backward& backward) {
  std::vector<std::size_t> outputs;
  std::vector<std::size_t> cotangents;
  for (std::size_t index = 0; index < backward.cotangents.size(); ++index) {
    if (!backward.cotangents[index]) continue;
    outputs.push_back(outputs_.at(backward.call)[index].handle);
    cotangents.push_back(tensor(*backward.cotangents[index]).handle);
  }
  Evaluation gradients = evaluator_.differentiate(outputs, cotangents);
  if (!std::ranges::all_of(gradients.results, is_judgeable_gradient)) return std::nullopt;
  return gradients;
}

Trial Rehearsal::perform(const Mutate& mutate) {
  tensor(mutate.tensor);
  tensor(mutate.source);
  evaluator_.set_grad_enabled(false);
  Evaluation evaluation = evaluator_.run(
      {.op = "copy_", .arguments = {variable(mutate.tensor), variable(mutate.source)}}, tensors_);
  evaluator_.set_grad_enabled(grad_enabled_);
  return evaluation;
}

Trial Rehearsal::perform(const SetState& set) {
  state_[set.state] = set.value;
  return Evaluation{};
}

Trial Rehearsal::perform(const SetGradMode& set) {
  evaluator_.set_grad_enabled(grad_enabled_ = set.enabled);
  return Evaluation{};
}

}  // namespace conformance
