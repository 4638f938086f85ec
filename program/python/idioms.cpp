#include "program/python/idioms.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/error.h"
#include "program/flow/construct.h"
#include "program/python/constructs.h"

namespace conformance {
namespace {

/// The call of a new module, whose `forward` is the statement.
std::string through_module(const Statement& statement, const PythonScope& scope,
                           ModuleScope& module) {
  Lines parameters = {"self"};
  Lines arguments;
  PythonScope inner = scope;
  for (const std::string& name : operands(statement)) {
    if (std::ranges::count(parameters, name) > 0) continue;
    parameters.push_back(name);
    arguments.push_back(scope.expression(name));
    inner.expressions.erase(name);
  }
  const std::string type = module.fresh("Layer");
  const std::string layer = module.fresh("layer");
  module.preamble.push_back(
      {fmt::format("class {}(torch.nn.Module):", type),
       fmt::format("    def forward({}):", fmt::join(parameters, ", ")),
       "        return " + python_simple_statement(statement, inner, module).code, "", "",
       fmt::format("{} = {}()", layer, type)});
  return fmt::format("{}({})", layer, fmt::join(arguments, ", "));
}

/// Most idioms pass one operand under another name.
struct Passing {
  std::string name;
  std::string value = "None";
  /// The statement's code, with that name for the operand.
  std::string code;
};

Passing pass_operand(const Statement& statement, PythonScope scope, ModuleScope& module) {
  Passing passing{module.shared("item")};
  const std::vector<std::string> names = operands(statement);
  if (!names.empty()) {
    passing.value = scope.expression(names.back());
    scope.expressions[names.back()] = passing.name;
  }
  passing.code = python_simple_statement(statement, scope, module).code;
  return passing;
}

Lines roundabout(const Statement& statement, const PythonScope& scope, ModuleScope& module) {
  const PythonStatement plain = python_simple_statement(statement, scope, module);
  const auto assign = [&](std::string code) {
    return PythonStatement{plain.targets, std::move(code)}.line();
  };
  const auto [item, value, code] = pass_operand(statement, scope, module);
  switch (statement.idiom) {
    case Idiom::Plain:
    case Idiom::Star: return {plain.line()};
    case Idiom::Comprehension:
      return {assign(fmt::format("[{} for {} in [{}]][0]", code, item, value))};
    case Idiom::Generator:
      return {
          assign(fmt::format("{}({} for {} in ({},))", module.builtin("next"), code, item, value))};
    case Idiom::Lambda: return {assign(fmt::format("(lambda {}: {})({})", item, code, value))};
    case Idiom::Closure: {
      const std::string name = module.fresh("step");
      return {"def " + name + "():", "    return " + plain.code, assign(name + "()")};
    }
    case Idiom::Unpacking: {
      if (plain.targets.empty()) return {plain.line()};
      return {fmt::format("{}, *{} = {}, None",
                          statement.results.size() > 1 ? "(" + plain.targets + ")" : plain.targets,
                          module.shared("_"), plain.code)};
    }
    case Idiom::Match:
      return {fmt::format("match [{}, 0]:", value), fmt::format("    case [{}, 0]:", item),
              "        " + assign(code)};
    case Idiom::Decorator: {
      const std::string name = module.fresh("step");
      return {"@" + python_decorator(module), fmt::format("def {}({}):", name, item),
              "    return " + code, assign(fmt::format("{}({})", name, value))};
    }
    case Idiom::Module: return {assign(through_module(statement, scope, module))};
  }
  throw InternalError("not an idiom");
}

}  // namespace

std::vector<Idiom> idioms_of(const Statement& statement) {
  using enum Idiom;
  if (is_mode_block(statement)) return {Decorator};
  switch (construct_of(statement)) {
    case Construct::Operator:
    case Construct::Call:
      return {Comprehension, Generator, Lambda, Closure, Star, Unpacking, Match, Decorator, Module};
    case Construct::Calculate: return {Comprehension, Generator, Lambda, Closure, Unpacking, Match};
    case Construct::If: return {Match};
    case Construct::For: return {Generator, Unpacking};
    case Construct::Def: return {Decorator};
    default: return {};
  }
}

Lines python_idiom(const Statement& statement, const PythonScope& scope, ModuleScope& module) {
  if (std::ranges::count(idioms_of(statement), statement.idiom) == 0) {
    return {python_simple_statement(statement, scope, module).line()};
  }
  // `a += b` is no expression, and `a + b` has no arguments to star. But with a number on the left,
  // the operator has a meaning of its own.
  Statement expression = statement;
  const Variable* left =
      statement.arguments.empty() ? nullptr : statement.arguments[0].as<Variable>();
  if (statement.spelling == Spelling::Operator && left && !scope.scalars.contains(left->name) &&
      (mutates(statement) || statement.idiom == Idiom::Star)) {
    expression.spelling = Spelling::Method;
  }
  return roundabout(expression, scope, module);
}

std::string python_decorator(ModuleScope& module) {
  std::string name = module.shared("passthrough");
  const Lines definition = {
      "def " + name + "(function):", "    def wrapper(*arguments, **keywords):",
      "        return function(*arguments, **keywords)", "", "    return wrapper"};
  if (std::ranges::count(module.preamble, definition) == 0) module.preamble.push_back(definition);
  return name;
}

}  // namespace conformance
