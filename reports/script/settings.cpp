#include "reports/script/settings.h"

#include <charconv>
#include <regex>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/confinement.h"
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

std::string setting_value(const std::string& path, const std::string& text) {
  return is_table_of_passes(path, text) ? text : switch_value(text);
}

/// The arguments by which `hasattr` or `getattr` reach a setting. Nothing if it is no attribute.
std::optional<std::string> owner_and_name(const std::string& path) {
  const std::size_t dot = path.rfind('.');
  if (dot == path.npos) return std::nullopt;
  return fmt::format(R"({}, "{}")", path.substr(0, dot), path.substr(dot + 1));
}

/// The cheapest layer that fails has the least of the compiler in it.
const std::string& backend_argument(const Finding& finding) {
  const std::map<std::string, std::string>& arguments = finding.rules.torch_compile;
  const auto layer = arguments.find(finding.first_failing_layer.value_or(finding.backend));
  return layer != arguments.end() ? layer->second : arguments.at(finding.backend);
}

/// What hands a script to the simulator where there is no GPU, if the finding comes from one.
Lines simulation_of(const Finding& finding) {
  // The layers before the last run on the CPU.
  const bool needs_gpu = finding.first_failing_layer.value_or(finding.backend) == finding.backend;
  if (finding.rules.simulator.empty() || !needs_gpu) return {};
  return {"if not torch.cuda.is_available():",
          fmt::format("    from {} import rerun  # Needs the Python of `./dev target {}`.",
                      finding.rules.simulator, finding.backend),
          "", "    rerun(__file__)", ""};
}

}  // namespace

bool has_own_compile(const Finding& finding) {
  const auto whole = finding.rules.torch_compile.find(finding.backend);
  return whole != finding.rules.torch_compile.end() && whole->second.ends_with('\n');
}

std::optional<std::string> setting_of(const Finding& finding, const std::string& name) {
  const std::map<std::string, std::string>& settings = finding.rules.settings;
  if (const auto found = settings.find(name); found != settings.end()) return found->second;
  static const std::regex full_name(R"(torch\._(dynamo|functorch|inductor)\.config\.[\w.]+)");
  if (!has_own_compile(finding) && std::regex_match(name, full_name)) return name;
  return std::nullopt;
}

Settings::Settings(const Finding& finding, Switches switches, std::string alias)
    : backend_(backend_argument(finding)),
      switches_(std::move(switches)),
      alias_(std::move(alias)),
      simulation_(simulation_of(finding)) {
  if (!simulation_.empty()) switches_["device"] = "cuda";
  if (has_own_compile(finding)) std::swap(backend_, source_);
  for (const auto& [name, value] : switches_) {
    if (const auto path = setting_of(finding, name)) settings_.push_back({name, *path, value});
  }
}

std::string Settings::compiler() const {
  return source_.empty() ? "torch.compile" : "compile_function";
}

std::string Settings::compile(const std::string& function) const {
  Lines arguments = {function};
  append(arguments, keywords());
  return fmt::format("{}({})", compiler(), fmt::join(arguments, ", "));
}

Lines Settings::assignments() const {
  Lines lines;
  for (const auto& [name, path, value] : settings_) {
    if (const auto attribute = owner_and_name(path)) {
      append(lines, {fmt::format("if hasattr({}):", *attribute),
                     fmt::format("    {} = {}", path, setting_value(path, value))});
    }
  }
  return lines;
}

Lines Settings::owners_and_names() const {
  Lines pairs;
  for (const Setting& setting : settings_) {
    if (const auto attribute = owner_and_name(setting.path))
      pairs.push_back(fmt::format("({})", *attribute));
  }
  return pairs;
}

Lines Settings::patches() const {
  constexpr std::string_view config = ".config.";
  Lines lines;
  for (const auto& [name, path, value] : settings_) {
    const std::size_t start = path.find(config);
    if (start == path.npos) continue;
    const std::size_t end = start + config.size();
    lines.push_back(fmt::format(R"(@{}patch("{}", {}))", path.substr(0, end), path.substr(end),
                                setting_value(path, value)));
  }
  return lines;
}

Lines Settings::device() const {
  const auto found = switches_.find("device");
  if (found == switches_.end()) return {};
  return {fmt::format("torch.set_default_device({})", python_string(found->second))};
}

Lines Settings::precision() const {
  const auto found = switches_.find("device");
  if (found == switches_.end() || found->second != "cuda") return {};
  return {"torch.backends.cudnn.allow_tf32 = False"};
}

Lines Settings::keywords() const {
  Lines keywords;
  if (backend_ != "inductor" && source_.empty()) {
    keywords.push_back("backend=" + (is_imported() ? alias_ : python_string(backend_)));
  }
  std::string options;
  Switches arguments;
  for (const auto& [name, path, value] : settings_) {
    if (path == in_options) {
      options += (options.empty() ? "" : ", ") + python_string(name) + ": " + switch_value(value);
    } else if (path.empty()) {
      arguments[name] = value;
    } else if (path.find('.') == path.npos) {
      arguments.emplace(path, value);
    }
  }
  for (const auto& [name, value] : arguments) keywords.push_back(name + "=" + switch_value(value));
  if (!options.empty()) keywords.push_back("options={" + options + "}");
  return keywords;
}

Lines Settings::imports() const {
  Lines lines = {source_.empty() ? "import torch" : source_.substr(0, source_.size() - 1)};
  for (const std::string config :
       {"torch._dynamo.config", "torch._functorch.config", "torch._inductor.config"}) {
    if (text_of(assignments()).find(config) != std::string::npos)
      lines.push_back("import " + config);
  }
  if (is_imported()) {
    const std::size_t colon = backend_.rfind(':');
    lines.push_back(fmt::format("from {} import {} as {}", backend_.substr(0, colon),
                                backend_.substr(colon + 1), alias_));
  }
  return lines;
}

Lines Settings::preamble(Lines extras) const {
  append(extras, device());
  append(extras, precision());
  append(extras, assignments());
  Lines lines = imports();
  if (!extras.empty()) lines.emplace_back();
  append(lines, simulation_);
  append(lines, extras);
  return lines;
}

}  // namespace conformance::script
