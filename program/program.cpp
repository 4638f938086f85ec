#include "program/program.h"

#include <set>

#include <fmt/format.h>

#include "program/error.h"

namespace conformance {
namespace {

template <typename Item>
const Item& require(const std::vector<Item>& items, std::string_view what, std::string_view name) {
  if (const Item* item = find_named(items, name)) return *item;
  throw InternalError(fmt::format("the program has no {} called '{}'", what, name));
}

}  // namespace

const Storage& Program::storage(std::string_view name) const {
  return require(storages, "storage", name);
}

const Tensor& Program::tensor(std::string_view name) const {
  return require(tensors, "tensor", name);
}

const Function& Program::function(std::string_view name) const {
  return require(functions, "function", name);
}

const Call& Program::call(std::string_view name) const {
  for (const Step& step : steps) {
    if (const auto* found = step.as<Call>(); found && found->name == name) return *found;
  }
  throw InternalError(fmt::format("the program has no call called '{}'", name));
}

Tensor& add_tensor(Program& program, const std::string& name, DenseTensor values) {
  program.tensors.push_back({.name = name,
                             .storage = name + "_data",
                             .dtype = values.dtype(),
                             .sizes = values.sizes,
                             .strides = contiguous_strides(values.sizes)});
  program.storages.push_back({program.tensors.back().storage, std::move(values.data)});
  return program.tensors.back();
}

DenseTensor initial_values(const Program& program, const Tensor& tensor) {
  return gather(tensor, program.storage(tensor.storage).data);
}

std::vector<const Tensor*> input_tensors(const Program& program) {
  std::set<std::string_view> reached;
  const auto note = [&](const Argument& argument) {
    if (const auto* tensor = argument.as<Variable>()) reached.insert(tensor->name);
  };
  for (const State& state : program.state) note(state.initial);
  for (const Step& step : program.steps) {
    if (const auto* set = step.as<SetState>()) note(set->value);
    if (const auto* call = step.as<Call>()) {
      for (const Argument& argument : call->arguments) note(argument);
    }
  }
  std::vector<const Tensor*> inputs;
  for (const Tensor& tensor : program.tensors) {
    if (reached.contains(tensor.name)) inputs.push_back(&tensor);
  }
  return inputs;
}

std::size_t operator_count(const Program& program) {
  std::size_t count = 0;
  for (const Function& function : program.functions) count += operators_in(function.body).size();
  return count;
}

}  // namespace conformance
