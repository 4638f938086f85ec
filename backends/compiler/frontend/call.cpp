#include "backends/compiler/frontend/call.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "backends/compiler/frontend/statements.h"
#include "backends/compiler/lowerings/lowering.h"
#include "program/overloaded.h"

namespace conformance::compiler::frontend {
namespace {

/// Tensors go by names that no program can have.
Argument argument_of(TraceState& state, const Item& item) {
  const auto name = [&](Tensor tensor) {
    if (!tensor) return Argument{};
    const std::string fresh = fmt::format("#{}", state.variables.size());
    state.variables[fresh] = tensor;
    return variable(fresh);
  };
  const auto of_size = [&](const Size& size) {
    if (size.is_constant()) return literal(size.constant());
    return name(state.scope.make(state.scope.guards.number_of(size)));
  };
  const auto of_list = [&](const std::vector<Item>& items) {
    Argument::List list;
    for (const Item& each : items) list.push_back(argument_of(state, each));
    return Argument{list};
  };
  return std::visit(Overloaded{[](const Argument& given) { return given; }, name, of_size, of_list},
                    item.value);
}

}  // namespace

void raise(fmt::string_view format, fmt::format_args arguments) {
  throw ProgramError(fmt::vformat(format, arguments));
}

std::vector<std::string_view> words(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (const auto part : std::views::split(text, separator))
    parts.emplace_back(part.begin(), part.end());
  return parts;
}

Call::Call(TraceState& state, const Statement& statement, const Lowering& lowering)
    : saves(lowering.saves),
      state_(state),
      scope_(state.scope),
      statement_(statement),
      variables_(state.variables) {
  const std::vector<std::string_view> names = words(lowering.parameters);
  const auto positional = static_cast<std::size_t>(std::ranges::find(names, "*") - names.begin());
  if (statement.arguments.size() > positional) throw NotLowered("it has too many arguments");
  for (std::size_t index = 0; index < statement.arguments.size(); ++index) {
    arguments_[names[index]] = &statement.arguments[index];
  }
  for (const auto& [name, value] : statement.keywords) {
    const bool known = name == "out" || std::ranges::count(names, name) > 0;
    if (!known || !arguments_.emplace(name, &value).second) decline(name);
  }
}

void Call::decline(std::string_view name) {
  throw NotLowered(fmt::format("its lowering does not take '{}' in this form", name));
}

const Argument* Call::find(std::string_view name) const {
  const auto found = arguments_.find(name);
  return found == arguments_.end() || found->second->as<None>() != nullptr ? nullptr
                                                                           : found->second;
}

const Argument& Call::argument(std::string_view name) const {
  if (!has(name)) decline(name);
  return *find(name);
}

Tensor Call::resolve(const Argument& argument) const {
  if (const auto* literal = argument.as<Scalar>()) return scope_.make(Number{*literal});
  const auto* variable = argument.as<Variable>();
  if (variable == nullptr) throw NotLowered("an argument is neither a tensor nor a number");
  return as_passed(state_, statement_, variables_.at(variable->name));
}

bool Call::is_reflected() const {
  return statement_.spelling == Spelling::Operator && statement_.keywords.empty() &&
         !is_tensor("self") && is_tensor("other");
}

bool Call::is_tensor(std::string_view name) const {
  const auto* variable = get_if<Variable>(name);
  return variable != nullptr && !variables_.at(variable->name).is_number();
}

Tensor Call::tensor(std::string_view name) const {
  if (!is_tensor(name)) decline(name);
  return operand(name);
}

Tensor Call::operand(std::string_view name) const { return resolve(argument(name)); }

Tensor Call::number(std::string_view name, const std::optional<Scalar>& otherwise) const {
  if (!has(name) && otherwise) return scope_.make(Number{*otherwise});
  if (!is_tensor(name)) return operand(name);
  const Tensor given = operand(name);
  if (given.rank() > 0 || given.requires_grad()) decline(name);
  return scope_.make(read(given.value()));
}

Number Call::read(Value value) const {
  const Slot held = scope_.stager.launch({{value, {}}});
  const Slot slot = scope_.recording.define(
      fmt::format("${} as a number", held),
      [held](const Frame& frame) { return read_values(frame.array(held)).data.get(0); });
  return guards().observe_number(slot, /*always_varies=*/true);
}

Tensors Call::tensors(std::string_view name) const {
  const auto* items = get_if<Argument::List>(name);
  if (items == nullptr) decline(name);
  Tensors tensors;
  for (const Argument& item : *items) {
    tensors.push_back(item.as<None>() != nullptr ? Tensor() : resolve(item));
    if (tensors.back() && tensors.back().is_number()) decline(name);
  }
  return tensors;
}

Scalar Call::scalar(const Argument& argument) const {
  if (const auto* literal = argument.as<Scalar>()) return *literal;
  const Tensor value = resolve(argument);
  if (!value.is_number()) throw NotLowered("a tensor stands for a number");
  return guards().fix(*value->number);
}

Scalar Call::scalar(std::string_view name, const std::optional<Scalar>& otherwise) const {
  return !has(name) && otherwise ? *otherwise : scalar(argument(name));
}

std::int64_t Call::integer(std::string_view name, std::optional<std::int64_t> otherwise) const {
  if (!has(name) && otherwise) return *otherwise;
  const Scalar value = scalar(name);
  if (value.category() != Category::Integer) decline(name);
  return value.to_int();
}

Shape Call::integers(std::string_view name) const {
  const auto* items = get_if<Argument::List>(name);
  if (items == nullptr) return {integer(name)};
  Shape values;
  for (const Argument& item : *items) {
    const Scalar value = scalar(item);
    if (value.category() != Category::Integer) decline(name);
    values.push_back(value.to_int());
  }
  return values;
}

Size Call::size(const Argument& argument, std::string_view name) const {
  if (argument.as<Variable>() == nullptr) {
    if (scalar(argument).category() != Category::Integer) decline(name);
    return scalar(argument).to_int();
  }
  const Tensor value = resolve(argument);
  if (!value.is_number() || value.dtype() != DType::Int64) decline(name);
  return guards().size_of(*value->number);
}

Size Call::size(std::string_view name, const std::optional<Size>& otherwise) const {
  return !has(name) && otherwise ? *otherwise : size(argument(name), name);
}

Sizes Call::sizes(std::string_view name) const {
  const auto* items = get_if<Argument::List>(name);
  if (items == nullptr) return {size(name)};
  Sizes values;
  for (const Argument& item : *items) values.push_back(size(item, name));
  return values;
}

Tensors Call::all(std::string_view op, const std::vector<Item>& items) const {
  Statement statement{.op = std::string(op)};
  for (const Item& item : items) {
    if (item.name.empty()) {
      statement.arguments.push_back(argument_of(state_, item));
    } else {
      statement.keywords.push_back({std::string(item.name), argument_of(state_, item)});
    }
  }
  return lower_statement(state_, statement);
}

Tensors Call::passed_to(std::string_view op) const {
  Statement statement = statement_;
  statement.op = op;
  std::erase_if(statement.keywords, [](const Keyword& keyword) { return keyword.name == "out"; });
  return lower_statement(state_, statement);
}

bool Call::is_recorded() const {
  return state_.modes.records() && std::ranges::any_of(operands(), &Tensor::requires_grad);
}

bool Call::flag(std::string_view name, bool otherwise) const {
  const Scalar value = scalar(name, otherwise);
  if (value.category() != Category::Bool) decline(name);
  return value.to_bool();
}

Tensors Call::operands(std::string_view name) const {
  Tensors found;
  if (!has(name)) return found;
  for (const std::string& variable : conformance::operands({.arguments = {*find(name)}})) {
    if (!variables_.at(variable).is_number()) found.push_back(variables_.at(variable));
  }
  return found;
}

Tensors Call::operands() const {
  Tensors found;
  for (const auto& [name, argument] : arguments_) {
    if (name != "out") std::ranges::copy(operands(name), std::back_inserter(found));
  }
  return found;
}

}  // namespace conformance::compiler::frontend
