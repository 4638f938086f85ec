#include "program/python/source.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/python/statements.h"

namespace conformance {
namespace {

constexpr std::string_view indent = "    ";

std::vector<std::string> body_lines(const Program& program, const Function& function) {
  const PythonScope scope = python_scope(program, function);
  std::vector<std::string> returns;
  returns.reserve(function.returns.size());
  for (const std::string& name : function.returns) returns.push_back(scope.expression(name));
  const std::string returned = fmt::format("{}", fmt::join(returns, ", "));

  std::vector<std::string> lines;
  for (const Statement& statement : function.body) {
    const auto [targets, code] = python_statement(statement, scope);
    if (&statement == &function.body.back() && returns.size() == 1 && targets == returned) {
      lines.push_back("return " + code);
      return lines;
    }
    lines.push_back(targets.empty() ? code : targets + " = " + code);
  }
  if (!returns.empty()) lines.push_back("return " + returned);
  if (lines.empty()) lines.emplace_back("pass");
  return lines;
}

std::string definition(std::string_view name, std::vector<std::string> parameters,
                       const std::vector<std::string>& body, bool is_method) {
  const std::string_view margin = is_method ? indent : "";
  if (is_method) parameters.insert(parameters.begin(), "self");
  std::string text = fmt::format("{}def {}({}):\n", margin, name, fmt::join(parameters, ", "));
  for (const std::string& line : body) text += fmt::format("{}{}{}\n", margin, indent, line);
  return text;
}

std::string constructor(const Program& program) {
  std::vector<std::string> parameters;
  std::vector<std::string> body = {"super().__init__()"};
  for (const State& state : program.state) {
    if (state.kind == StateKind::Global) continue;
    parameters.push_back(state.name);
    body.push_back(state.kind == StateKind::Parameter
                       ? fmt::format("self.{0} = {0}", state.name)
                       : fmt::format(R"(self.register_buffer("{0}", {0}))", state.name));
  }
  return definition("__init__", parameters, body, /*is_method=*/true);
}

}  // namespace

bool needs_module(const Program& program) {
  return std::ranges::any_of(program.state,
                             [](const State& state) { return state.kind != StateKind::Global; });
}

std::string python_definitions(const Program& program) {
  const bool in_module = needs_module(program);
  std::vector<std::string> definitions;
  if (in_module) definitions.push_back("class Model(torch.nn.Module):\n" + constructor(program));
  for (const Function& function : program.functions) {
    definitions.push_back(
        definition(function.name, function.parameters, body_lines(program, function), in_module));
  }
  return fmt::format("{}", fmt::join(definitions, in_module ? "\n" : "\n\n"));
}

std::string python_source(const Program& program) {
  return "import torch\n\n\n" + python_definitions(program);
}

}  // namespace conformance
