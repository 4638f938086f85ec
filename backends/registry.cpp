#include "backends/registry.h"

#include <algorithm>
#include <ranges>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/error.h"
#include "program/names.h"

namespace conformance {
namespace {

constexpr const char* embedded_compiler = "conformance-cpu";
constexpr const char* torch_worker = "conformance_worker";
constexpr const char* export_worker = "conformance_worker.exported";

/// A compiler that is reached through torch.export, and that `./dev target` installs.
BackendSpec exported_to(const std::string& name) {
  return {.name = name, .module = export_worker, .installation = name, .optional = true};
}

std::vector<BackendSpec> named_backends() {
  return {
      {.name = "cpu", .program = embedded_compiler, .has_sanitizers = true},
      {.name = "cuda", .program = embedded_compiler, .optional = true},
      {.name = "cuda-sim", .program = embedded_compiler},
      {.name = "inductor", .module = torch_worker},
      {.name = "aot_eager", .module = torch_worker},
      {.name = "triton-sim",
       .module = torch_worker,
       .installation = "triton-sim",
       .optional = true},
      {.name = "xla",
       .module = "conformance_worker.xla",
       .program = embedded_compiler,
       .installation = "jax",
       .optional = true},
      {.name = "export", .module = export_worker, .optional = true},
      {.name = "aoti", .module = export_worker, .optional = true},
      exported_to("onnx"),
      exported_to("tensorrt-passes"),
      exported_to("tensorrt"),
      exported_to("openvino"),
      exported_to("tvm"),
      exported_to("executorch"),
      {.name = "iree",
       .module = "conformance_worker.stablehlo.iree",
       .program = embedded_compiler,
       .installation = "iree",
       .optional = true},
      {.name = "variant", .program = "conformance-variant"},
  };
}

}  // namespace

std::string BackendSpec::option_value(std::string_view key, const std::string& typed) const {
  if (!shell_command.empty()) return typed;
  const std::string value = boost::trim_copy(typed);
  // A compiler's own setting, which goes by its full name, may take `off` as a word.
  if (std::ranges::count(key, '.') < 2) {
    const std::string word = boost::to_lower_copy(value);
    if (word == "yes" || word == "on") return "true";
    if (word == "no" || word == "off") return "false";
  }
  return plain_boolean(value);
}

std::string backend_name(const std::string& typed) {
  const auto folded = [](std::string name) {
    std::ranges::replace(name, '-', '_');
    return boost::to_lower_copy(name);
  };
  std::string name = boost::trim_copy(typed);
  for (const std::string& fixed : backend_names()) {
    if (folded(fixed) == folded(name)) return fixed;
  }
  for (const std::string_view prefix : {"dynamo:", "exec:"}) {
    if (folded(name).starts_with(prefix)) name.replace(0, prefix.size(), prefix);
  }
  return name;
}

BackendSpec find_backend(const std::string& name) {
  for (const BackendSpec& spec : named_backends()) {
    if (spec.name == name) return spec;
  }
  if (const std::size_t colon = name.find(':'); colon != name.npos && colon + 1 < name.size()) {
    if (name.starts_with("dynamo:")) return {.name = name, .module = torch_worker};
    if (name.starts_with("exec:")) return {.name = name, .shell_command = name.substr(colon + 1)};
  }
  throw UserError(fmt::format(
      "unknown back end '{}'; there are {}, dynamo:NAME, dynamo:MODULE:FUNCTION and exec:COMMAND",
      name, fmt::join(backend_names(), ", ")));
}

std::vector<std::string> split_backends(const std::vector<std::string>& lists) {
  const auto is_name = [fixed = backend_names()](const std::string& text) {
    return std::ranges::count(fixed, text) > 0 || text.starts_with("dynamo:") ||
           text.starts_with("exec:");
  };
  std::vector<std::string> names;
  for (const std::string& list : lists) {
    bool in_command = false;
    for (const auto piece : std::views::split(list, ',')) {
      const std::string text(piece.begin(), piece.end());
      const std::string name = backend_name(text);
      if (in_command && !is_name(name)) {
        names.back() += "," + text;
      } else if (!name.empty()) {
        names.push_back(name);
        in_command = name.starts_with("exec:");
      }
    }
  }
  if (names.empty() && !lists.empty()) throw UserError("--backend: the list is empty");
  return names;
}

std::vector<std::string> backend_names() {
  std::vector<std::string> names;
  for (const BackendSpec& spec : named_backends()) names.push_back(spec.name);
  return names;
}

}  // namespace conformance
