#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "program/statement.h"
#include "program/tensor.h"

namespace conformance {

/// Code to compile. Its body sees its parameters and the program's state, and defines each name
/// once. It returns a flat list of variables.
struct Function {
  std::string name;
  std::vector<std::string> parameters;
  Block body;
  std::vector<std::string> returns;

  friend bool operator==(const Function&, const Function&) = default;
};

/// All but the first belong to a module. The last is an attribute of a submodule, and to bind it
/// anew is to replace that submodule.
enum class StateKind { Global, Parameter, Buffer, Attribute, ClassAttribute, Submodule };

constexpr auto enum_names(StateKind /*tag*/) {
  return std::array{"global", "parameter", "buffer", "attribute", "class_attribute", "submodule"};
}

constexpr bool can_hold_number(StateKind kind) {
  return kind != StateKind::Parameter && kind != StateKind::Buffer;
}

/// A name that functions read without being passed it. It is bound to a tensor or a scalar.
struct State {
  std::string name;
  StateKind kind = StateKind::Global;
  Argument initial;

  friend bool operator==(const State&, const State&) = default;
};

/// Calls a compiled function with tensors and scalars. `name` stands for its outputs.
struct Call {
  std::string name;
  std::string function;
  std::vector<Argument> arguments;

  friend bool operator==(const Call&, const Call&) = default;
};

/// `torch.autograd.grad` of an earlier call's outputs with respect to every tensor that requires a
/// gradient. There is one cotangent, a tensor's name, per output. An output takes no part if it has
/// no cotangent or does not require a gradient. A call is differentiated at most once.
struct Backward {
  std::string call;
  std::vector<std::optional<std::string>> cotangents;

  friend bool operator==(const Backward&, const Backward&) = default;
};

/// `tensor.copy_(source)` outside compiled code, under `no_grad`.
struct Mutate {
  std::string tensor;
  std::string source;

  friend bool operator==(const Mutate&, const Mutate&) = default;
};

/// Binds a piece of state to another tensor or scalar.
struct SetState {
  std::string state;
  Argument value;

  friend bool operator==(const SetState&, const SetState&) = default;
};

/// `torch.set_grad_enabled(enabled)`. A program starts with gradients enabled.
struct SetGradMode {
  bool enabled = true;

  friend bool operator==(const SetGradMode&, const SetGradMode&) = default;
};

/// One thing that the caller of the compiled code does.
struct Step {
  std::variant<Call, Backward, Mutate, SetState, SetGradMode> action;
  /// Eager raises here, so a compiler must too.
  bool raises = false;

  /// The action if it is a `T`, or null.
  template <typename T>
  const T* as() const {
    return std::get_if<T>(&action);
  }
  template <typename T>
  T* as() {
    return std::get_if<T>(&action);
  }

  friend bool operator==(const Step&, const Step&) = default;
};

/// A back end's switches, with values written as on the command line.
using Switches = std::map<std::string, std::string>;

struct CompileOptions {
  /// As in torch.compile: unset means that a size becomes symbolic once it has changed.
  std::optional<bool> dynamic;
  bool fullgraph = false;
  /// A back end ignores the switches that it does not know.
  Switches switches;

  friend bool operator==(const CompileOptions&, const CompileOptions&) = default;
};

/// One test case: data, code, and the steps that drive the code.
struct Program {
  std::vector<Storage> storages;
  std::vector<Tensor> tensors;
  std::vector<State> state;
  std::vector<Function> functions;
  std::vector<Step> steps;
  CompileOptions options;

  /// Look-ups by name. They throw InternalError when there is none, as no valid program asks that.
  const Storage& storage(std::string_view name) const;
  const Tensor& tensor(std::string_view name) const;
  const Function& function(std::string_view name) const;
  const Call& call(std::string_view name) const;

  friend bool operator==(const Program&, const Program&) = default;
};

/// The item of `items` called `name`, or null.
template <typename Items>
auto* find_named(Items& items, std::string_view name) {
  for (auto& item : items) {
    if (item.name == name) return &item;
  }
  return static_cast<decltype(items.data())>(nullptr);
}

/// Adds a contiguous tensor with a storage of its own, called `NAME_data`.
Tensor& add_tensor(Program& program, const std::string& name, DenseTensor values);

/// The values that a tensor has before the first step.
DenseTensor initial_values(const Program& program, const Tensor& tensor);

/// The tensors that compiled code can reach, as arguments or state, in the program's order.
std::vector<const Tensor*> input_tensors(const Program& program);

/// The statements that call a PyTorch operator, in all functions.
std::size_t operator_count(const Program& program);

}  // namespace conformance
