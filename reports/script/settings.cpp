#include "reports/script/settings.h"

#include <charconv>
#include <regex>

#include <fmt/format.h>

#include "program/python/literals.h"
#include "reports/script/script.h"

namespace conformance::script {
namespace {

/// Stands for the setting of an option that is a key of torch.compile's argument `options`.
constexpr std::string_view in_options = "options";

std::string switch_value(const std::string& text) {
  if (text == "true" || text == "false") return python_number(text == "true");
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc{} && stop == end ? fmt::format("{}", number) : python_string(text);
}

}  // namespace

Settings::Settings(const Finding& finding, Switches switches, std::string alias)
    : backend_(finding.rules.torch_compile.at(finding.backend)),
      settings_(finding.rules.settings),
      switches_(std::move(switches)),
      alias_(std::move(alias)) {}

std::optional<std::string> Settings::setting_of(const std::string& name) const {
  if (const auto found = settings_.find(name); found != settings_.end()) return found->second;
  static const std::regex full_name(R"(torch\._(dynamo|functorch|inductor)\.config\.[\w.]+)");
  if (std::regex_match(name, full_name)) return name;
  return std::nullopt;
}

Lines Settings::assignments() const {
  Lines lines;
  for (const auto& [name, value] : switches_) {
    if (name == "device") {
      lines.push_back(fmt::format("torch.set_default_device({})", python_string(value)));
    }
    const std::string path = setting_of(name).value_or("");
    if (path.empty() || path == in_options) continue;
    const std::size_t dot = path.rfind('.');
    append(lines,
           {fmt::format(R"(if hasattr({}, "{}"):)", path.substr(0, dot), path.substr(dot + 1)),
            fmt::format("    {} = {}", path, switch_value(value))});
  }
  return lines;
}

Lines Settings::keywords() const {
  Lines keywords;
  if (backend_ != "inductor") {
    keywords.push_back("backend=" + (is_imported() ? alias_ : python_string(backend_)));
  }
  std::string options;
  for (const auto& [name, value] : switches_) {
    if (setting_of(name) == "") keywords.push_back(name + "=" + switch_value(value));
    if (setting_of(name) == in_options) {
      options += (options.empty() ? "" : ", ") + python_string(name) + ": " + switch_value(value);
    }
  }
  if (!options.empty()) keywords.push_back("options={" + options + "}");
  return keywords;
}

Lines Settings::preamble(Lines extras) const {
  append(extras, assignments());
  Lines lines = {"import torch"};
  for (const std::string config :
       {"torch._dynamo.config", "torch._functorch.config", "torch._inductor.config"}) {
    if (text_of(extras).find(config) != std::string::npos) lines.push_back("import " + config);
  }
  if (is_imported()) {
    const std::size_t colon = backend_.rfind(':');
    lines.push_back(fmt::format("from {} import {} as {}", backend_.substr(0, colon),
                                backend_.substr(colon + 1), alias_));
  }
  if (!extras.empty()) lines.emplace_back();
  append(lines, extras);
  return lines;
}

}  // namespace conformance::script
