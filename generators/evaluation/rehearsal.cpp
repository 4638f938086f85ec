#include "generators/evaluation/rehearsal.h"

#include <algorithm>

#include "generators/evaluation/hazards.h"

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
  Frame frame(evaluator_, forbidden_, sketch_.special, {.grad = grad_enabled_});
  for (const auto& [name, value] : state_) frame.define_input(name, resolve(value));
  for (std::size_t index = 0; index < call.arguments.size(); ++index) {
    frame.define_input(function.parameters[index], resolve(call.arguments[index]));
  }
  Trial trial = Evaluation{};
  for (const Statement& statement : function.body) {
    trial = frame.perform(statement);
    if (succeeded(trial)) continue;
    // Of the operators, only the last is ever meant to raise.
    const bool is_meant = &statement == &function.body.back() && sketch_.raises;
    if (!trial || !(is_meant || frame.raised_on_purpose())) return std::nullopt;
    break;
  }
  grad_enabled_ = frame.modes().grad;
  for (auto& [name, value] : state_) {
    if (value.as<Scalar>()) value = literal(frame.value_of(name).values.data.get(0));
  }
  if (trial->error) return trial;
  std::vector<EagerValue>& outputs = outputs_[call.name];
  for (const std::string& name : function.returns) outputs.push_back(frame.value_of(name));
  return trial;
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
  return evaluator_.run(
      {.op = "copy_", .arguments = {variable(mutate.tensor), variable(mutate.source)}}, tensors_,
      {.grad = false});
}

Trial Rehearsal::perform(const SetState& set) {
  state_[set.state] = set.value;
  return Evaluation{};
}

Trial Rehearsal::perform(const SetGradMode& set) {
  grad_enabled_ = set.enabled;
  return Evaluation{};
}

}  // namespace conformance
