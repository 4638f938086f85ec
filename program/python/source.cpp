#include "program/python/source.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/error.h"
#include "program/flow/construct.h"
#include "program/python/blocks.h"

namespace conformance {
namespace {

std::string text_of(const Lines& lines) { return fmt::format("{}\n", fmt::join(lines, "\n")); }

std::string definition(std::string_view name, std::vector<std::string> parameters, Lines body,
                       bool is_method) {
  if (is_method) parameters.insert(parameters.begin(), "self");
  Lines lines = {fmt::format("def {}({}):", name, fmt::join(parameters, ", "))};
  append(lines, indented(std::move(body)));
  return text_of(is_method ? indented(lines) : lines);
}

std::string constructor(const Program& program) {
  std::vector<std::string> parameters;
  std::vector<std::string> body = {"super().__init__()"};
  for (const State& state : program.state) {
    if (state.kind == StateKind::Global) continue;
    parameters.push_back(state.name);
    body.push_back(python_binding(state, "self", state.name));
  }
  return definition("__init__", parameters, body, /*is_method=*/true);
}

std::string submodule_class(const Program& program) {
  if (std::ranges::count(program.state, StateKind::Submodule, &State::kind) == 0) return "";
  return text_of(indented({"class Layer(torch.nn.Module):", "    def __init__(self, value):",
                           "        super().__init__()", "        self.value = value"})) +
         "\n";
}

/// The modules that `import torch` does not bring along in every release.
std::string imports_of(const Program& program) {
  constexpr std::pair<const char*, const char*> modules[] = {
      {"flex_attention", "torch.nn.attention.flex_attention"},
      {"checkpoint", "torch.utils.checkpoint"}};
  std::set<std::string> constructs;
  for (const Function& function : program.functions) constructs.merge(constructs_in(function));
  std::string text;
  for (const auto& [construct, module] : modules) {
    if (constructs.contains(construct)) text += fmt::format("import {}\n", module);
  }
  return text.empty() ? text : text + "\n\n";
}

}  // namespace

bool needs_module(const Program& program) {
  return std::ranges::any_of(program.state,
                             [](const State& state) { return state.kind != StateKind::Global; });
}

std::string python_binding(const State& state, std::string_view model, std::string_view value) {
  switch (state.kind) {
    case StateKind::Global: return fmt::format("{} = {}", state.name, value);
    case StateKind::Parameter:
    case StateKind::Attribute: return fmt::format("{}.{} = {}", model, state.name, value);
    case StateKind::Buffer:
      return fmt::format(R"({}.register_buffer("{}", {}))", model, state.name, value);
    case StateKind::ClassAttribute: return fmt::format("Model.{} = {}", state.name, value);
    case StateKind::Submodule:
      return fmt::format("{}.{} = Model.Layer({})", model, state.name, value);
  }
  throw InternalError("not a kind of state");
}

std::string python_definitions(const Program& program, const Switches& options) {
  const bool in_module = needs_module(program);
  ModuleScope module(program, options.contains("device") ? options.at("device") : "cpu");
  std::vector<std::string> definitions;
  if (in_module) {
    definitions.push_back("class Model(torch.nn.Module):\n" + submodule_class(program) +
                          constructor(program));
  }
  for (const Function& function : program.functions) {
    Lines parameters = function.parameters;
    if (!module.helper_wrapper.empty())
      append(parameters, {"*", module.helper_wrapper + "=lambda helper: helper"});
    definitions.push_back(
        definition(function.name, parameters, python_body(program, function, module), in_module));
  }
  std::string preamble = imports_of(program);
  for (const Lines& lines : module.preamble) preamble += text_of(lines) + "\n\n";
  return fmt::format("{}{}", preamble, fmt::join(definitions, in_module ? "\n" : "\n\n"));
}

std::string python_source(const Program& program, const Switches& options) {
  return "import torch\n\n\n" + python_definitions(program, options);
}

}  // namespace conformance
