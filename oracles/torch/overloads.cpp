#include "oracles/torch/overloads.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>

#include <ATen/ScalarOps.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include "oracles/torch/boxed.h"
#include "oracles/torch/tensors.h"

namespace conformance::bridge {
namespace {

/// How far an argument is from what a parameter asks for. The overload with the least sum wins.
using Cost = int;
constexpr Cost exact = 0;
constexpr Cost widened = 1;
constexpr Cost read_from_tensor = 16;
constexpr Cost impossible = 1 << 16;

struct Overloads {
  std::vector<c10::OperatorHandle> handles;
  /// Whether Python wraps a number that stands in a tensor's place.
  bool wraps_numbers = false;
};

/// The operators of `should_allow_numbers_as_tensors` in PyTorch's argument parser.
bool wraps_numbers(std::string_view name) {
  static const std::set<std::string_view> names = {
      "add",    "sub",         "mul",          "div",  "subtract", "multiply",
      "divide", "true_divide", "floor_divide", "copy", "to",       "_to_copy"};
  if (name.ends_with('_')) name.remove_suffix(1);
  return names.contains(name);
}

/// Every ATen overload by its operator's name, in an order that does not depend on the process.
const std::map<std::string, std::set<std::string>>& overload_names() {
  static const auto names = [] {
    std::map<std::string, std::set<std::string>> found;
    for (const c10::OperatorName& name : c10::Dispatcher::singleton().getAllOpNames()) {
      found[name.name].insert(name.overload_name);
    }
    return found;
  }();
  return names;
}

Overloads find_overloads(std::string name) {
  const bool plain_call = name.starts_with("aten.");
  std::optional<std::string> wanted;
  if (plain_call) {
    name.erase(0, name.find('.') + 1);
    if (const std::size_t dot = name.find('.'); dot != name.npos) {
      wanted = name.substr(dot + 1) == "default" ? "" : name.substr(dot + 1);
      name.erase(dot);
    }
  }
  std::ranges::replace(name, '.', '_');
  Overloads overloads{.wraps_numbers = wraps_numbers(name)};
  const auto found = overload_names().find("aten::" + name);
  if (found == overload_names().end()) return overloads;
  for (const std::string& overload : found->second) {
    const auto handle = c10::Dispatcher::singleton().findSchema({found->first, overload});
    if (!handle || (wanted && overload != *wanted)) continue;
    // Python's functions and methods reach neither generated overloads, nor the Scalar overloads of
    // an operator that wraps numbers.
    const bool hidden = handle->hasTag(at::Tag::generated) ||
                        (overloads.wraps_numbers && overload.starts_with("Scalar"));
    if (plain_call || !hidden) overloads.handles.push_back(*handle);
  }
  return overloads;
}

const Overloads& overloads_of(const std::string& op) {
  thread_local std::unordered_map<std::string, Overloads> cache;
  const auto found = cache.find(op);
  return (found != cache.end() ? found : cache.emplace(op, find_overloads(op)).first)->second;
}

bool is_number(const Actual& actual, Category category) {
  return actual.as<Scalar>() && actual.as<Scalar>()->category() == category;
}

/// Python reads a number from a 0-dim tensor that needs no gradient.
Cost cost_as_number(const Actual& actual) {
  const auto* tensor = actual.as<at::Tensor>();
  return tensor && tensor->dim() == 0 && !tensor->requires_grad() ? read_from_tensor : impossible;
}

Cost cost_of(const Actual& actual, const c10::Type& type, const c10::Argument& parameter,
             bool wraps) {
  const auto only_if = [](bool holds) { return holds ? exact : impossible; };
  switch (type.kind()) {
    case c10::TypeKind::OptionalType:
      if (actual.as<None>()) return exact;
      return cost_of(actual, *type.containedType(0), parameter, wraps);
    case c10::TypeKind::ListType: {
      const c10::Type& item_type = *type.containedType(0);
      const auto* items = actual.as<Actual::List>();
      // `int[2] stride` also takes one number.
      if (!items && !parameter.N()) return impossible;
      if (!items) return widened + cost_of(actual, item_type, parameter, false);
      Cost worst = exact;
      for (const Actual& item : *items) {
        worst = std::max(worst, cost_of(item, item_type, parameter, false));
      }
      return worst;
    }
    case c10::TypeKind::TensorType:
      return wraps && actual.as<Scalar>() ? widened : only_if(actual.as<at::Tensor>());
    case c10::TypeKind::NumberType: return actual.as<Scalar>() ? exact : cost_as_number(actual);
    case c10::TypeKind::FloatType:
      if (is_number(actual, Category::Floating)) return exact;
      if (!actual.as<Scalar>()) return cost_as_number(actual);
      return is_number(actual, Category::Complex) ? impossible : widened;
    case c10::TypeKind::IntType:
    case c10::TypeKind::SymIntType: return only_if(is_number(actual, Category::Integer));
    case c10::TypeKind::BoolType:
    case c10::TypeKind::SymBoolType: return only_if(is_number(actual, Category::Bool));
    case c10::TypeKind::StringType:
    case c10::TypeKind::DeviceObjType: return only_if(actual.as<std::string>());
    case c10::TypeKind::ScalarTypeType: return only_if(actual.as<DType>());
    case c10::TypeKind::MemoryFormatType: return only_if(actual.as<MemoryFormat>());
    default: return impossible;
  }
}

at::MemoryFormat memory_format(MemoryFormat format) {
  switch (format) {
    case MemoryFormat::Contiguous: return at::MemoryFormat::Contiguous;
    case MemoryFormat::ChannelsLast: return at::MemoryFormat::ChannelsLast;
    case MemoryFormat::ChannelsLast3d: return at::MemoryFormat::ChannelsLast3d;
    case MemoryFormat::Preserve: break;
  }
  return at::MemoryFormat::Preserve;
}

at::Scalar number_in(const Actual& actual) {
  return actual.as<Scalar>() ? to_torch(*actual.as<Scalar>()) : actual.as<at::Tensor>()->item();
}

/// `type` is the one that kernels see, where a dtype and a symbolic size are both plain integers.
c10::IValue box(const Actual& actual, const c10::Type& type, const c10::Argument& parameter) {
  if (actual.as<None>()) return {};
  if (const auto* dtype = actual.as<DType>()) return to_torch(*dtype);
  if (const auto* format = actual.as<MemoryFormat>()) return memory_format(*format);
  switch (type.kind()) {
    case c10::TypeKind::OptionalType: return box(actual, *type.containedType(0), parameter);
    case c10::TypeKind::ListType: {
      const c10::TypePtr item_type = type.containedType(0);
      c10::impl::GenericList list(item_type);
      if (const auto* items = actual.as<Actual::List>()) {
        for (const Actual& item : *items) list.push_back(box(item, *item_type, parameter));
      } else {
        list.resize(*parameter.N(), box(actual, *item_type, parameter));
      }
      return list;
    }
    case c10::TypeKind::TensorType:
      if (const auto* tensor = actual.as<at::Tensor>()) return *tensor;
      return at::native::wrapped_scalar_tensor(number_in(actual));
    case c10::TypeKind::FloatType: return number_in(actual).toDouble();
    case c10::TypeKind::StringType: return *actual.as<std::string>();
    case c10::TypeKind::DeviceObjType: return at::Device(*actual.as<std::string>());
    default: return number_in(actual);
  }
}

/// For each parameter the argument that it gets, or null for its default.
using Binding = c10::SmallVector<const Actual*, 12>;

std::optional<Binding> bind_parameters(const c10::FunctionSchema& schema, const Actuals& actuals) {
  const std::vector<c10::Argument>& parameters = schema.arguments();
  if (actuals.positional.size() > parameters.size()) return std::nullopt;
  Binding binding(parameters.size(), nullptr);
  for (std::size_t index = 0; index < actuals.positional.size(); ++index) {
    if (parameters[index].kwarg_only()) return std::nullopt;
    binding[index] = &actuals.positional[index];
  }
  for (const auto& [name, actual] : actuals.keywords) {
    auto place = std::ranges::find_if(parameters, [&](const c10::Argument& parameter) {
      return parameter.name() == name || (name == "input" && parameter.name() == "self") ||
             (name == "out" && parameter.is_out());
    });
    if (place == parameters.end()) return std::nullopt;
    const std::size_t first = place - parameters.begin();
    if (binding[first]) return std::nullopt;
    // `out=(values, indices)` fills the last parameters, one each.
    const auto* items = actual.as<Actual::List>();
    if (name == "out" && items && items->size() > 1 && first + items->size() == parameters.size()) {
      for (std::size_t index = 0; index < items->size(); ++index) {
        binding[first + index] = &(*items)[index];
      }
    } else {
      binding[first] = &actual;
    }
  }
  return binding;
}

Cost cost_of(const c10::FunctionSchema& schema, const Binding& binding, bool wraps) {
  Cost total = exact;
  for (std::size_t index = 0; index < binding.size() && total < impossible; ++index) {
    const c10::Argument& parameter = schema.arguments()[index];
    if (binding[index]) {
      const bool written = is_written(parameter);
      total += cost_of(*binding[index], *parameter.real_type(), parameter, wraps && !written);
    } else if (!parameter.default_value()) {
      return impossible;
    }
  }
  return total;
}

}  // namespace

std::vector<c10::IValue> call_operator(const std::string& op, const Actuals& actuals) {
  const Overloads& overloads = overloads_of(op);
  TORCH_CHECK_TYPE(!overloads.handles.empty(), "ATen has no operator ", op);
  const c10::OperatorHandle* chosen = nullptr;
  Binding binding;
  Cost least = impossible;
  for (const c10::OperatorHandle& handle : overloads.handles) {
    const std::optional<Binding> candidate = bind_parameters(handle.schema(), actuals);
    if (!candidate) continue;
    const Cost cost = cost_of(handle.schema(), *candidate, overloads.wraps_numbers);
    if (cost >= least) continue;
    chosen = &handle;
    binding = *candidate;
    least = cost;
  }
  TORCH_CHECK_TYPE(chosen, op, "() received an invalid combination of arguments");

  std::vector<c10::IValue> stack;
  stack.reserve(binding.size());
  for (std::size_t index = 0; index < binding.size(); ++index) {
    const c10::Argument& parameter = chosen->schema().arguments()[index];
    stack.push_back(binding[index] ? box(*binding[index], *parameter.type(), parameter)
                                   : *parameter.default_value());
  }
  chosen->callBoxed(stack);
  return stack;
}

}  // namespace conformance::bridge
