#include "backends/compiler/compiler.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "backends/compiler/frontend/backward.h"
#include "backends/compiler/frontend/variants.h"
#include "program/flow/construct.h"
#include "program/validate_function.h"

namespace conformance::compiler {
namespace {

using frontend::Frame;
using frontend::Variant;

/// The names that a function reads without defining them, in order of first use.
std::vector<std::string> free_variables(const Function& function) {
  std::vector<std::string> names;
  std::set<std::string> known;
  const auto use = [&](const std::vector<std::string>& used) {
    for (const std::string& name : used) {
      if (known.insert(name).second) names.push_back(name);
    }
  };
  for (const Statement* statement : statements_in(function.body)) {
    use(operands(*statement));
    known.insert(statement->results.begin(), statement->results.end());
  }
  use(function.returns);
  return names;
}

const Array& checked(const Array* array, std::string_view name) {
  const auto negative = [](std::int64_t number) { return number < 0; };
  if (array == nullptr || !array->memory) throw UserError(fmt::format("{} has no memory", name));
  if (array->sizes.size() != array->strides.size()) {
    throw UserError(fmt::format("{} needs one stride for each size", name));
  }
  if (array->offset < 0 || std::ranges::any_of(array->sizes, negative) ||
      std::ranges::any_of(array->strides, negative)) {
    throw UserError(fmt::format("{} has a negative size, stride or offset", name));
  }
  if (byte_extent(*array) > array->memory->size()) {
    throw UserError(fmt::format("{} reaches past the end of its memory", name));
  }
  if (array->requires_grad && !is_inexact(array->dtype)) {
    throw UserError(fmt::format("{} cannot require a gradient, being {}", name, array->dtype));
  }
  return *array;
}

/// The frame that a call starts with, and in `addresses` each argument's array or null.
Frame enter(const std::vector<std::string>& names, const Bindings& bindings,
            std::vector<const Array*>& addresses) {
  Frame frame;
  for (const std::string& name : names) {
    const auto binding = bindings.find(name);
    if (binding == bindings.end()) throw UserError(fmt::format("{} has no value", name));
    const auto* array = std::get_if<const Array*>(&binding->second);
    const auto slot = static_cast<frontend::Slot>(frame.slots.size());
    frontend::Aliasing aliasing{slot, slot};
    if (array != nullptr) {
      frame.slots.emplace_back(checked(*array, name));
      for (frontend::Slot other = slot; other-- > 0;) {
        if (addresses[other] == nullptr) continue;
        if (addresses[other] == *array) aliasing.same_tensor = other;
        if (addresses[other]->memory == (*array)->memory) aliasing.same_memory = other;
      }
    } else {
      frame.slots.emplace_back(std::get<Scalar>(binding->second));
    }
    addresses.push_back(array != nullptr ? *array : nullptr);
    frame.aliasing.push_back(aliasing);
  }
  return frame;
}

}  // namespace

struct CompiledFunction::Cache {
  frontend::Source source;
  frontend::Variants variants;
};

CompiledFunction::CompiledFunction(Function function, Options options) {
  std::vector<std::string> arguments = free_variables(function);
  // Whatever the function reads and does not define is taken for state.
  Program context;
  for (const std::string& name : arguments) {
    if (std::ranges::count(function.parameters, name) == 0) context.state.push_back({name});
  }
  if (!is_straight_line(function)) validation::check_function(context, function);
  cache_ = std::make_shared<Cache>(frontend::Source{.function = std::move(function),
                                                    .arguments = std::move(arguments),
                                                    .options = std::move(options)});
}

int CompiledFunction::compilations() const { return cache_->variants.compilations(); }

CallResult CompiledFunction::operator()(const Bindings& bindings, bool grad_enabled) {
  std::vector<const Array*> addresses;
  Frame frame = enter(cache_->source.arguments, bindings, addresses);
  frame.grad_enabled = grad_enabled;
  const std::shared_ptr<Variant> variant = cache_->variants.run(cache_->source, frame);

  CallResult result{.grad_enabled = variant->leaves_grad_enabled.value_or(grad_enabled),
                    .fallbacks = static_cast<int>(frame.eager_backwards.size()) +
                                 (variant->is_interpreted ? 1 : 0)};
  for (const auto& [name, slot] : variant->state) result.state[name] = frame.number(slot);
  for (const frontend::Slot slot : variant->outputs) result.outputs.push_back(frame.slots[slot]);
  for (const auto& [argument, slot] : variant->resized)
    result.resized[addresses[argument]] = frame.array(slot);
  frontend::keep_for_backward(*variant, frame);
  result.backward = [cache = cache_, variant, frame = std::move(frame),
                     addresses](const std::vector<const Array*>& cotangents) {
    if (cotangents.size() != variant->outputs.size()) {
      throw UserError(fmt::format("expected {} cotangents, one for each output, not {}",
                                  variant->outputs.size(), cotangents.size()));
    }
    for (const Array* cotangent : cotangents) {
      if (cotangent != nullptr) checked(cotangent, "a cotangent");
    }
    InputGradients gradients;
    for (auto& [slot, gradient] : run_backward(cache->source, *variant, frame, cotangents)) {
      gradients[addresses[slot]] = std::move(gradient);
    }
    return gradients;
  };
  return result;
}

}  // namespace conformance::compiler
