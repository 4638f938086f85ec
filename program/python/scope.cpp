#include "program/python/scope.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/enum_set.h"
#include "program/flow/construct.h"
#include "program/overloaded.h"
#include "program/python/literals.h"

namespace conformance {
namespace {

/// What a variable can hold, or hold in a collection.
enum class Content { Number, Tensor };

/// Follows numbers through assignments, collections and helpers, on any path.
class ContentFlow {
 public:
  ContentFlow(const Block& body, PythonScope& scope) : scope_(scope) {
    for (const std::string& name : scope.scalars) contents_[name] = Content::Number;
    const std::vector<const Statement*> statements = statements_in(body);
    for (const Statement* statement : statements) {
      for (const std::string& name : statement->results) contents_[name] = {};
    }
    do {
      has_changed_ = false;
      for (const Statement* statement : statements) follow(*statement);
    } while (has_changed_);
    for (const auto& [name, contents] : contents_) {
      if (contents == Content::Number) scope.scalars.insert(name);
    }
  }

 private:
  void add(const std::string& name, EnumSet<Content> contents) {
    EnumSet<Content>& known = contents_.try_emplace(name, Content::Tensor).first->second;
    has_changed_ |= (known | contents) != known;
    known |= contents;
  }

  void flow(const Argument& source, const std::string& target, bool as_item = false) {
    if (source.as<Scalar>()) add(target, Content::Number);
    const auto* read = source.as<Variable>();
    if (read) add(target, contents_.try_emplace(read->name, Content::Tensor).first->second);
    const auto* items = source.as<Argument::List>();
    if (items) {
      for (const Argument& item : *items) flow(item, target, true);
    }
    if (!as_item && (items || (read && scope_.collections.contains(read->name)))) {
      has_changed_ |= scope_.collections.insert(target).second;
    }
  }

  void follow_call(const Statement& call) {
    const Statement& definition = *helpers_.at(call.arguments[0].as<Variable>()->name);
    for (std::size_t index = 1; index < call.arguments.size(); ++index) {
      flow(call.arguments[index], definition.results[index]);
    }
    for (const auto& [name, value] : call.keywords) flow(value, name);
    follow_returns(definition.blocks[0], call.results);
  }

  void follow_returns(const Block& block, const std::vector<std::string>& results) {
    for (const Statement& statement : block) {
      const Construct construct = construct_of(statement);
      if (construct == Construct::Def) continue;
      for (const Block& inner : statement.blocks) follow_returns(inner, results);
      if (construct != Construct::Return || statement.arguments.size() != results.size()) continue;
      for (std::size_t index = 0; index < results.size(); ++index) {
        flow(statement.arguments[index], results[index]);
      }
    }
  }

  void follow(const Statement& statement) {
    const std::vector<Argument>& arguments = statement.arguments;
    const std::vector<std::string>& results = statement.results;
    const Variable* first = arguments.empty() ? nullptr : arguments[0].as<Variable>();
    const Construct construct = construct_of(statement);
    switch (construct) {
      using enum Construct;
      case Construct::Operator: {
        const std::string_view name = base_name(statement.op);
        const bool is_item = name == "item" || name == "_local_scalar_dense";
        for (const std::string& result : results) {
          add(result, is_item ? Content::Number : Content::Tensor);
        }
        return;
      }
      case Let: return flow(arguments[0], results[0]);
      case Set:
      case SetItem:
      case Append:
        if (first) flow(arguments.back(), first->name);
        return;
      case Tuple:
      case List:
      case Dict:
        flow({arguments}, results[0]);
        for (const Keyword& keyword : statement.keywords) flow(keyword.value, results[0]);
        return;
      case GetItem:
      case Unpack:
      case For:
        for (const std::string& result : results) flow(arguments[0], result, true);
        return;
      case Def:
        helpers_[results[0]] = &statement;
        for (const auto& [name, value] : statement.keywords) flow(value, name);
        return;
      case Construct::Call: return follow_call(statement);
      default:
        for (const std::string& result : results) add(result, Content::Number);
    }
  }

  PythonScope& scope_;
  std::map<std::string, EnumSet<Content>> contents_;
  std::map<std::string, const Statement*> helpers_;
  bool has_changed_ = false;
};

Lines expressions_of(const PythonScope& scope, std::span<const Argument> arguments) {
  Lines items;
  for (const Argument& argument : arguments) items.push_back(scope.expression(argument));
  return items;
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
                                 return fmt::format("[{}]",
                                                    fmt::join(expressions_of(*this, list), ", "));
                               }},
                    argument.value);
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
  Lines items = expressions_of(*this, arguments);
  if (is_starred) items = {"*" + python_tuple(items)};
  // The `from` of uniform_ and random_ is a Python keyword.
  if (statement.keyword("from") || (is_starred && !statement.keywords.empty())) {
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
    if (state.kind != StateKind::Global) scope.expressions[state.name] = "self." + state.name;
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
  const ContentFlow flow(function.body, scope);
  return scope;
}

ModuleScope::ModuleScope(const Program& program) {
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
