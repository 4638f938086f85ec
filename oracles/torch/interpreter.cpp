#include "oracles/torch/interpreter.h"

#include <array>
#include <unordered_map>

#include <c10/core/GradMode.h>
#include <torch/csrc/autograd/autograd.h>

#include "oracles/torch/autograd.h"
#include "oracles/torch/draws.h"
#include "oracles/torch/tensors.h"
#include "program/flow/errors.h"
#include "program/flow/walker.h"
#include "program/trace.h"

namespace conformance::bridge {
DenseTensor values_of(const Value& value) {
  if (value.isTensor()) return read_values(value.toTensor());
  const Scalar number = from_torch(value.toScalar());
  return {{}, Elements(widest_dtype(number.category()), std::vector{number})};
}

/// The variables of one call.
class Interpreter::CallMachine final : public Machine {
 public:
  CallMachine(Interpreter& interpreter, const Call& call) : owner_(interpreter), call_(call) {}

  void define_input(const std::string& name, Value value) {
    owner_.on_definition(call_, name, variables_[name] = std::move(value));
  }

  Value value(const Argument& argument) const {
    const auto* read = argument.as<Variable>();
    return read ? variables_.at(read->name) : to_torch(*argument.as<Scalar>());
  }

 private:
  void operate(const Statement& statement, const Modes& modes) override {
    const ModeGuard guard(modes);
    std::vector<Value> results =
        owner_.execute(statement, [&](const std::string& name) { return variables_.at(name); });
    for (std::size_t index = 0; index < statement.results.size(); ++index) {
      variables_[statement.results[index]] = std::move(results[index]);
    }
  }

  Scalar evaluate(Calculation calculation, std::span<const Argument> arguments) {
    std::vector<Scalar> operands;
    for (const Argument& argument : arguments) {
      operands.push_back(from_torch(value(argument).toScalar()));
    }
    owner_.on_calculation(calculation, operands);
    return calculate(calculation, operands);
  }

  void compute(const Statement& statement) override {
    variables_[statement.results[0]] =
        to_torch(evaluate(calculation_of(statement), statement.arguments));
  }

  void measure(const std::string& result, const std::string& name,
               std::optional<std::int64_t> axis) override {
    const at::Tensor& tensor = variables_.at(name).toTensor();
    variables_[result] = axis ? tensor.size(*axis) : tensor.numel();
  }

  std::optional<TensorKind> kind_of(const std::string& name) override {
    const Value& held = variables_.at(name);
    if (!held.isTensor()) return std::nullopt;
    return TensorKind{from_torch(held.toTensor().scalar_type()), held.toTensor().dim()};
  }

  Scalar number(const std::string& name) override {
    owner_.on_choice();
    return from_torch(variables_.at(name).toScalar());
  }

  bool truth(const std::string& name, const Statement& /*asker*/) override {
    const Value& held = variables_.at(name);
    // The comparison is a kernel, which shows a watcher how close the choice was.
    const bool answer = held.isTensor()
                            ? held.toTensor().detach().ne(0).is_nonzero()
                            : evaluate(Calculation::Bool, std::array{variable(name)}).to_bool();
    owner_.on_choice();
    return answer;
  }

  void on_definition(const std::string& name, const Argument& argument) override {
    owner_.on_definition(call_, name, value(argument));
  }

  Interpreter& owner_;
  const Call& call_;
  std::unordered_map<std::string, Value> variables_;
};

Interpreter::Interpreter(const Program& program, std::uint64_t seed)
    : program_(program), steps_(program, *this, seed) {
  for (const Storage& storage : program.storages) {
    storages_[storage.name] = make_storage(storage.data);
  }
  for (const Tensor& tensor : program.tensors) {
    tensors_[tensor.name] = make_view(tensor, storages_.at(tensor.storage));
  }
}

Execution Interpreter::run_program() {
  Execution execution;
  steps_.run(execution);
  return execution;
}

void Interpreter::call(const Invocation& invocation, Surroundings& surroundings) {
  const Function& function = invocation.function;
  CallMachine machine(*this, invocation.call);
  for (const auto& [name, value] : invocation.inputs) machine.define_input(name, resolve(value));
  Walker walker(machine, {.grad = surroundings.grad_enabled});
  const auto lookup = [&](const std::string& name) { return machine.value(walker.value_of(name)); };
  const auto keep_effects = [&] {
    surroundings.grad_enabled = walker.modes().grad;
    for (auto& [name, value] : surroundings.state) {
      if (walker.value_of(name) == variable(name)) continue;
      const Value assigned = lookup(name);
      if (assigned.isTensor()) throw FormatLimit("a function can set state only to a number");
      value = literal(from_torch(assigned.toScalar()));
    }
  };
  try {
    walker.run(function.body);
  } catch (const FormatLimit&) {
    throw;
  } catch (const std::exception& error) {
    if (walker.is_trying()) {
      throw FormatLimit("an operator raises inside a `try`: " + describe(error).message);
    }
    keep_effects();
    throw;
  }
  keep_effects();

  std::vector<Value>& outputs = outputs_[invocation.call.name];
  const std::set<std::string> rebound = rebound_in(function.body);
  for (const std::string& name : function.returns) {
    if (rebound.contains(name)) on_definition(invocation.call, as_returned(name), lookup(name));
    outputs.push_back(lookup(name));
  }
}

void Interpreter::backward(const Backward& backward) {
  gradients_.clear();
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
  if (outputs.empty() || leaves.empty()) return;

  const std::vector<at::Tensor> gradients =
      torch::autograd::grad(outputs, leaves, cotangents, /*retain_graph=*/false,
                            /*create_graph=*/false, /*allow_unused=*/true);
  for (std::size_t index = 0; index < gradients.size(); ++index) {
    if (gradients[index].defined()) gradients_[names[index]] = gradients[index];
  }
}

void Interpreter::overwrite(const std::string& target, const std::string& source) {
  const c10::NoGradGuard no_grad;
  tensor(target).copy_(tensor(source));
}

std::optional<std::int64_t> Interpreter::with_seed(std::uint64_t seed,
                                                   const std::function<void()>& work) {
  return bridge::with_seed(seed, work);
}

Observation Interpreter::observe_output(const Call& call, std::size_t position) {
  return observe(Role::Output, outputs_.at(call.name).at(position));
}

Observation Interpreter::observe_input(const std::string& name) {
  return observe(Role::Input, tensor(name));
}

std::optional<Observation> Interpreter::observe_gradient(const std::string& name) {
  const auto found = gradients_.find(name);
  if (found == gradients_.end()) return std::nullopt;
  return observe(Role::Gradient, found->second);
}

Failure Interpreter::failure_of(const std::exception& error, const Step& /*step*/) {
  if (const auto* raised = dynamic_cast<const PythonError*>(&error)) {
    return {raised->type, error.what()};
  }
  if (dynamic_cast<const FormatLimit*>(&error)) {
    return {std::string(FormatLimit::type), error.what()};
  }
  return describe(error);
}

Value Interpreter::resolve(const Argument& argument) const {
  if (const auto* variable = argument.as<Variable>()) return tensor(variable->name);
  return to_torch(*argument.as<Scalar>());
}

Place Interpreter::place_of(const at::Tensor& output) {
  const auto found = std::ranges::find_if(
      allocations_, [&](const c10::Storage& each) { return each.is_alias_of(output.storage()); });
  const Place place{found - allocations_.begin(), output.storage_offset() * output.element_size()};
  if (found == allocations_.end()) allocations_.push_back(output.storage());
  return place;
}

Observation Interpreter::observe(Role role, const Value& value) {
  Observation observation{.role = role, .values = values_of(value)};
  on_observation(value);
  if (!value.isTensor()) return observation;
  const at::Tensor& seen = value.toTensor();
  observation.strides = seen.strides().vec();
  if (role != Role::Output) return observation;
  if (!seen.requires_grad() || reaches_leaf(seen)) observation.requires_grad = seen.requires_grad();
  if (seen.numel() == 0 || seen._is_zerotensor()) return observation;
  observation.place = place_of(seen);
  for (const auto& [storage_name, storage] : storages_) {
    if (seen.is_alias_of(storage)) observation.aliases = storage_name;
  }
  return observation;
}

}  // namespace conformance::bridge
