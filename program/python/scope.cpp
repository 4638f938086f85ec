#include "program/python/scope.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/caller.h"
#include "program/flow/construct.h"
#include "program/overloaded.h"
#include "program/python/content_flow.h"
#include "program/python/literals.h"

namespace conformance {
namespace {

/// How a method names a piece of its module's state.
std::string member(const State& state, const Function& method) {
  if (state.kind == StateKind::Submodule) return fmt::format("self.{}.value", state.name);
  // To assign through the instance would hide the class's attribute from then on.
  const bool needs_class =
      state.kind == StateKind::ClassAttribute && rebound_in(method.body).contains(state.name);
  return (needs_class ? "Model." : "self.") + state.name;
}

}  // namespace

std::string PythonScope::expression(const std::string& name) const {
  const auto found = expressions.find(name);
  return found == expressions.end() ? name : found->second;
}

std::string PythonScope::expression(const Argument& argument) const {
  return std::visit(Overloaded{[](None) { return std::string("None"); },
                               [&](const Variable& read) { return expression(read.name); },
                               [](const Scalar& value) { return python_number(value); },
                               [](DType dtype) { return python_dtype(dtype); },
                               [](MemoryFormat format) { return fmt::format("torch.{}", format); },
                               [](const std::string& text) { return python_string(text); },
                               [&](const Argument::List& list) {
                                 return fmt::format("[{}]", fmt::join(expressions_of(list), ", "));
                               }},
                    argument.value);
}

Lines PythonScope::expressions_of(std::span<const Argument> arguments) const {
  Lines items;
  for (const Argument& argument : arguments) items.push_back(expression(argument));
  return items;
}

std::string PythonScope::keywords(const Statement& statement) const {
  Lines items;
  for (const auto& [name, value] : statement.keywords) {
    items.push_back(python_string(name) + ": " + expression(value));
  }
  return fmt::format("{{{}}}", fmt::join(items, ", "));
}

std::string PythonScope::call(std::string_view callee, std::span<const Argument> arguments,
                              const Statement& statement) const {
  const bool is_starred = statement.idiom == Idiom::Star;
  Lines items = expressions_of(arguments);
  if (is_starred) items = {"*" + python_tuple(items)};
  // The `from` of uniform_ and random_ is a Python keyword.
  if (std::ranges::any_of(statement.keywords, is_python_keyword, &Keyword::name) ||
      (is_starred && !statement.keywords.empty())) {
    items.push_back("**" + keywords(statement));
  } else {
    for (const auto& [name, value] : statement.keywords) {
      items.push_back(name + "=" + expression(value));
    }
  }
  return fmt::format("{}({})", callee, fmt::join(items, ", "));
}

PythonScope python_scope(const Program& program, const Function& function) {
  PythonScope scope;
  const auto bind = [&](const std::string& name, const Argument& value) {
    if (value.as<Scalar>()) scope.scalars.insert(name);
  };
  for (const State& state : program.state) {
    scope.state.insert(state.name);
    if (state.kind != StateKind::Global) scope.expressions[state.name] = member(state, function);
    bind(state.name, state.initial);
  }
  for (const Step& step : program.steps) {
    if (const auto* set = step.as<SetState>()) bind(set->state, set->value);
    if (const auto* call = step.as<Call>(); call && call->function == function.name) {
      for (std::size_t index = 0; index < call->arguments.size(); ++index) {
        bind(function.parameters.at(index), call->arguments[index]);
      }
    }
  }
  follow_contents(function.body, scope);
  return scope;
}

ModuleScope::ModuleScope(const Program& program, std::string device) : device(std::move(device)) {
  for (const Storage& storage : program.storages) taken_.insert(storage.name);
  for (const Tensor& tensor : program.tensors) taken_.insert(tensor.name);
  for (const State& state : program.state) taken_.insert(state.name);
  for (const Function& function : program.functions) {
    taken_.insert(function.name);
    taken_.insert(function.parameters.begin(), function.parameters.end());
    for (const Statement* statement : statements_in(function.body)) {
      taken_.insert(statement->results.begin(), statement->results.end());
    }
  }
  for (const Step& step : program.steps) {
    if (const auto* call = step.as<Call>()) taken_.insert(call->name);
  }
  if (compiles_helpers(program)) helper_wrapper = fresh("wrap");
}

std::string ModuleScope::fresh(const std::string& stem) {
  std::string name = stem;
  for (int number = 2; !taken_.insert(name).second; ++number) name = stem + std::to_string(number);
  return name;
}

std::string ModuleScope::shared(const std::string& stem) {
  std::string& name = shared_[stem];
  if (name.empty()) name = fresh(stem);
  return name;
}

std::string ModuleScope::builtin(const std::string& name) const {
  return taken_.contains(name) ? R"(__import__("builtins").)" + name : name;
}

}  // namespace conformance
