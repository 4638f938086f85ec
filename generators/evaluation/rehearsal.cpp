#include "generators/evaluation/rehearsal.h"

#include <algorithm>

#include "generators/evaluation/hazards.h"

namespace conformance {

void Rehearsal::restart() {
  evaluator_.reset();
  storages_.clear();
  tensors_.clear();
  outputs_.clear();
  driver_.restart();
  for (const Step& step : sketch_.program.steps) perform(step);
}

Trial Rehearsal::perform(const Step& step) {
  trial_ = Evaluation{};
  driver_.perform(step);
  return std::move(trial_);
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

void Rehearsal::call(const Invocation& invocation, Surroundings& surroundings) {
  const Function& function = invocation.function;
  Frame frame(evaluator_, forbidden_, sketch_.special, {.grad = surroundings.grad_enabled});
  for (const auto& [name, value] : invocation.inputs) frame.define_input(name, resolve(value));
  for (const Statement& statement : function.body) {
    trial_ = frame.perform(statement);
    if (succeeded(trial_)) continue;
    // Of the operators, only the last is ever meant to raise.
    const bool is_meant = &statement == &function.body.back() && sketch_.raises;
    if (!is_meant && !frame.raised_on_purpose()) trial_.reset();
    break;
  }
  if (!trial_) return;
  surroundings.grad_enabled = frame.modes().grad;
  for (auto& [name, value] : surroundings.state) {
    if (value.as<Scalar>()) value = literal(frame.value_of(name).values.data.get(0));
  }
  if (trial_->error) return;
  std::vector<EagerValue>& outputs = outputs_[invocation.call.name];
  for (const std::string& name : function.returns) outputs.push_back(frame.value_of(name));
}

void Rehearsal::backward(const Backward& backward) {
  std::vector<std::size_t> outputs;
  std::vector<std::size_t> cotangents;
  for (std::size_t index = 0; index < backward.cotangents.size(); ++index) {
    if (!backward.cotangents[index]) continue;
    outputs.push_back(outputs_.at(backward.call)[index].handle);
    cotangents.push_back(tensor(*backward.cotangents[index]).handle);
  }
  trial_ = evaluator_.differentiate(outputs, cotangents);
  if (!std::ranges::all_of(trial_->results, is_judgeable_gradient)) trial_.reset();
}

void Rehearsal::overwrite(const std::string& target, const std::string& source) {
  tensor(target);
  tensor(source);
  trial_ = evaluator_.run({.op = "copy_", .arguments = {variable(target), variable(source)}},
                          tensors_, {.grad = false});
}

}  // namespace conformance
