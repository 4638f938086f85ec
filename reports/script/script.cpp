#include "reports/script/script.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/python/literals.h"
#include "reports/script/settings.h"

namespace conformance::script {

Script::Script(const Program& program, Form form) : form_(form) {
  for (const Storage& storage : program.storages) taken_.insert(storage.name);
  for (const Tensor& tensor : program.tensors) taken_.insert(tensor.name);
  for (const State& state : program.state) taken_.insert(state.name);
  for (const Function& function : program.functions) taken_.insert(function.name);
  for (const Step& step : program.steps) {
    if (const auto* call = step.as<Call>()) taken_.insert(call->name);
  }
}

std::string Script::assert_true(const std::string& condition, const std::string& message) const {
  const std::string text =
      fmt::format(R"({}"{}")", message.find('{') == message.npos ? "" : "f", message);
  return is_test() ? fmt::format("{}.assertTrue({}, {})", name("self"), condition, text)
                   : fmt::format("assert {}, {}", condition, text);
}

std::string Script::assert_equal(const std::string& actual, const std::string& expected,
                                 const std::string& message) const {
  return is_test() ? fmt::format("{}.assertEqual({}, {})", name("self"), actual, expected)
                   : assert_true(actual + " == " + expected, message);
}

std::string Script::name(std::string wish) const {
  while (taken_.contains(wish)) wish += '_';
  return wish;
}

std::string Script::import(const std::string& module) {
  modules_.insert(module);
  return name(module);
}

Lines Script::imports() const {
  Lines lines;
  for (const std::string& module : modules_) {
    const std::string alias = name(module);
    lines.push_back("import " + module + (alias == module ? "" : " as " + alias));
  }
  return lines;
}

std::string text_of(const Lines& lines) { return fmt::format("{}\n", fmt::join(lines, "\n")); }

std::string docstring(const Finding& finding) {
  const std::string quoted = python_string(finding.title);
  std::string text = R"("")" + quoted.substr(0, quoted.size() - 1);
  if (const auto torch = finding.environment.find("torch"); torch != finding.environment.end()) {
    std::string versions = torch->second;
    for (const auto& [name, version] : finding.environment) {
      if (has_own_compile(finding) && name != "torch") versions += ", " + name + " " + version;
    }
    const std::string version = python_string(versions);
    text += fmt::format("\n\nSeen with PyTorch {}.\n", version.substr(1, version.size() - 2));
  }
  return text + "\"\"\"\n";
}

}  // namespace conformance::script
