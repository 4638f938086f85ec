#include "program/validate.h"

#include <algorithm>

#include <fmt/format.h>

#include "program/overloaded.h"
#include "program/validate_function.h"

namespace conformance {
namespace {

using namespace validation;

void check_tensor(const Program& program, const Tensor& tensor, const Place& place) {
  const Storage* storage = find_named(program.storages, tensor.storage);
  place.require(storage != nullptr, "there is no storage '{}'", tensor.storage);
  place.require(tensor.sizes.size() <= max_rank, "more than {} axes", max_rank);
  place.require(tensor.sizes.size() == tensor.strides.size(), "{} sizes but {} strides",
                tensor.sizes.size(), tensor.strides.size());
  const auto in_range = [](std::int64_t value) {
    return 0 <= value && value <= max_tensor_elements;
  };
  place.require(std::ranges::all_of(tensor.sizes, in_range) &&
                    std::ranges::all_of(tensor.strides, in_range) && in_range(tensor.offset),
                "sizes, strides and offset must lie between 0 and {}", max_tensor_elements);
  std::int64_t count = 1;
  for (const std::int64_t size : tensor.sizes) {
    count *= std::max<std::int64_t>(size, 1);
    place.require(in_range(count), "more than {} elements", max_tensor_elements);
  }
  const std::int64_t available = storage->data.bytes().size() / size_of(tensor.dtype);
  place.require(storage_extent(tensor) <= available,
                "the view needs {} elements of {}, but storage '{}' holds {}",
                storage_extent(tensor), tensor.dtype, storage->name, available);
  place.require(!tensor.conj || is_complex(tensor.dtype), "only a complex tensor has a conj bit");
  place.require(!tensor.neg || tensor.dtype != DType::Bool, "a bool tensor has no neg bit");
  place.require(!tensor.requires_grad || is_inexact(tensor.dtype),
                "a tensor of {} cannot require a gradient", tensor.dtype);
}

void check_tensor_name(const Program& program, const std::string& name, const Place& place) {
  place.require(find_named(program.tensors, name) != nullptr, "there is no tensor '{}'", name);
}

void check_value(const Program& program, const Argument& value, const Place& place) {
  if (const auto* tensor = value.as<Variable>()) {
    check_tensor_name(program, tensor->name, place);
  } else {
    place.require(value.as<Scalar>() != nullptr, "expected a tensor's name or a scalar");
  }
}

void check_binding(const Program& program, StateKind kind, const Argument& value,
                   const Place& place) {
  check_value(program, value, place);
  place.require(can_hold_number(kind) || value.as<Variable>() != nullptr, "a {} must be a tensor",
                kind);
}

void check_steps(const Program& program, Names& names) {
  Names differentiable;
  for (std::size_t index = 0; index < program.steps.size(); ++index) {
    const Step& step = program.steps[index];
    const Place place{fmt::format("step {}", index)};
    const auto check_call = [&](const Call& call) {
      declare(names, call.name, place);
      const Function* function = find_named(program.functions, call.function);
      place.require(function != nullptr, "there is no function '{}'", call.function);
      place.require(call.arguments.size() == function->parameters.size(),
                    "'{}' takes {} arguments, not {}", call.function, function->parameters.size(),
                    call.arguments.size());
      for (const Argument& argument : call.arguments) check_value(program, argument, place);
      if (!step.raises) differentiable.insert(call.name);
    };
    const auto check_backward = [&](const Backward& backward) {
      place.require(differentiable.erase(backward.call) == 1,
                    "'{}' is not an earlier call that returned and has had no backward",
                    backward.call);
      const Function& function = program.function(program.call(backward.call).function);
      place.require(backward.cotangents.size() == function.returns.size(),
                    "{} cotangents for {} outputs", backward.cotangents.size(),
                    function.returns.size());
      for (const auto& cotangent : backward.cotangents) {
        if (cotangent) check_tensor_name(program, *cotangent, place);
      }
    };
    const auto check_mutate = [&](const Mutate& mutate) {
      check_tensor_name(program, mutate.tensor, place);
      check_tensor_name(program, mutate.source, place);
    };
    const auto check_set_state = [&](const SetState& set) {
      const State* state = find_named(program.state, set.state);
      place.require(state != nullptr, "there is no state '{}'", set.state);
      check_binding(program, state->kind, set.value, place);
    };
    std::visit(Overloaded{check_call, check_backward, check_mutate, check_set_state,
                          [](const SetGradMode&) {}},
               step.action);
  }
}

}  // namespace

void validate(const Program& program) {
  Names names;
  for (const Storage& storage : program.storages) declare(names, storage.name, {"storages"});
  for (const Tensor& tensor : program.tensors) {
    declare(names, tensor.name, {"tensors"});
    check_tensor(program, tensor, {fmt::format("tensor '{}'", tensor.name)});
  }
  for (const State& state : program.state) {
    declare(names, state.name, {"state"});
    check_binding(program, state.kind, state.initial, {fmt::format("state '{}'", state.name)});
  }
  for (const Function& function : program.functions) {
    declare(names, function.name, {"functions"});
    check_function(program, function);
  }
  check_module_names(program);
  check_steps(program, names);
  Place{"steps"}.require(
      std::ranges::any_of(program.steps, [](const Step& step) { return step.as<Call>(); }),
      "no step calls a function, so there is nothing to test");
}

}  // namespace conformance
