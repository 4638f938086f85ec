#include "oracles/torch/interpreter.h"

#include <array>
#include <unordered_map>

#include <ATen/CPUGeneratorImpl.h>
#include <torch/csrc/autograd/autograd.h>

#include "oracles/torch/tensors.h"
#include "program/overloaded.h"

namespace conformance::bridge {

DenseTensor values_of(const Value& value) {
  if (value.isTensor()) return read_values(value.toTensor());
  constexpr std::array widest = {DType::Bool, DType::Int64, DType::Float64, DType::Complex128};
  const Scalar number = from_torch(value.toScalar());
  return {{}, Elements(widest[static_cast<std::size_t>(number.category())], std::vector{number})};
}

Interpreter::Interpreter(const Program& program) : program_(program) {
  // Random operators are never judged, but they must not make a verdict vary from run to run.
  at::Generator generator = at::detail::getDefaultCPUGenerator();
  generator.set_current_seed(0);
  for (const Storage& storage : program.storages) {
    storages_[storage.name] = make_storage(storage.data);
  }
  for (const Tensor& tensor : program.tensors) {
    tensors_[tensor.name] = make_view(tensor, storages_.at(tensor.storage));
  }
  for (const State& state : program.state) state_[state.name] = resolve(state.initial);
}

StepRecord Interpreter::run_step(const Step& step) {
  StepRecord record;
  try {
    std::visit(Overloaded{[&](const Call& action) { record.observations = call(action); },
                          [&](const Backward& action) { record.observations = backward(action); },
                          [&](const Mutate& action) {
                            const c10::NoGradGuard no_grad;
                            tensor(action.tensor).copy_(tensor(action.source));
                          },
                          [&](const SetState& set) { state_[set.state] = resolve(set.value); },
                          [](const SetGradMode& set) { c10::GradMode::set_enabled(set.enabled); }},
               step.action);
  } catch (const std::exception& error) {
    record.raised = describe(error);
  }
  return record;
}

Execution Interpreter::run_program() {
  Execution execution;
  for (const Step& step : program_.steps) {
    execution.push_back(run_step(step));
    if (execution.back().raised && !step.raises) break;
  }
  return execution;
}

std::vector<Observation> Interpreter::call(const Call& call) {
  const Function& function = program_.function(call.function);
  std::unordered_map<std::string_view, Value> scope;
  const auto define = [&](const std::string& name, Value value) {
    on_definition(call, name, value);
    scope[name] = std::move(value);
  };
  for (const auto& [name, value] : state_) define(name, value);
  for (std::size_t index = 0; index < function.parameters.size(); ++index) {
    define(function.parameters[index], resolve(call.arguments[index]));
  }
  const Lookup lookup = [&](const std::string& name) { return scope.at(name); };
  for (const Statement& statement : function.body) {
    std::vector<Value> results = execute(statement, lookup);
    for (std::size_t index = 0; index < statement.results.size(); ++index) {
      define(statement.results[index], std::move(results[index]));
    }
  }

  std::vector<Observation> observations;
  std::vector<Value>& outputs = outputs_[call.name];
  for (const std::string& name : function.returns) {
    observations.push_back(observe(Role::Output, std::to_string(outputs.size()), lookup(name)));
    outputs.push_back(lookup(name));
  }
  for (const Tensor* input : input_tensors(program_)) {
    observations.push_back(observe(Role::Input, input->name, tensor(input->name)));
  }
  return observations;
}

std::vector<Observation> Interpreter::backward(const Backward& backward) {
  std::vector<at::Tensor> outputs;
  std::vector<at::Tensor> cotangents;
  for (std::size_t index = 0; index < backward.cotangents.size(); ++index) {
    const Value& output = outputs_.at(backward.call).at(index);
    if (!backward.cotangents[index] || !output.isTensor() || !output.toTensor().requires_grad()) {
      continue;
    }
    outputs.push_back(output.toTensor());
    cotangents.push_back(tensor(*backward.cotangents[index]));
    // Python checks these two before the engine, which would broadcast and cast.
    TORCH_CHECK(outputs.back().sizes() == cotangents.back().sizes(),
                "Mismatch in shape: a cotangent has ", cotangents.back().sizes(),
                " and its output ", outputs.back().sizes());
    TORCH_CHECK(outputs.back().is_complex() == cotangents.back().is_complex(),
                "For complex Tensors, both grad_output and output are required to have the same "
                "dtype");
  }
  std::vector<std::string> names;
  std::vector<at::Tensor> leaves;
  for (const Tensor& leaf : program_.tensors) {
    if (!leaf.requires_grad) continue;
    names.push_back(leaf.name);
    leaves.push_back(tensor(leaf.name));
  }
  if (outputs.empty() || leaves.empty()) return {};

  const std::vector<at::Tensor> gradients =
      torch::autograd::grad(outputs, leaves, cotangents, /*retain_graph=*/false,
                            /*create_graph=*/false, /*allow_unused=*/true);
  std::vector<Observation> observations;
  for (std::size_t index = 0; index < gradients.size(); ++index) {
    if (!gradients[index].defined()) continue;
    observations.push_back(observe(Role::Gradient, names[index], gradients[index]));
  }
  return observations;
}

Value Interpreter::resolve(const Argument& argument) const {
  if (const auto* variable = argument.as<Variable>()) return tensor(variable->name);
  return to_torch(*argument.as<Scalar>());
}

Observation Interpreter::observe(Role role, std::string name, const Value& value) {
  Observation observation{.role = role, .name = std::move(name), .values = values_of(value)};
  on_observation(value);
  if (!value.isTensor()) return observation;
  const at::Tensor& seen = value.toTensor();
  observation.strides = seen.strides().vec();
  if (role == Role::Output && seen.numel() > 0) {
    for (const auto& [storage_name, storage] : storages_) {
      if (seen.is_alias_of(storage)) observation.aliases = storage_name;
    }
  }
  return observation;
}

}  // namespace conformance::bridge
