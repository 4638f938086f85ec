#include "backends/registry.h"

#include <algorithm>
#include <array>
#include <ranges>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/compiler/ir/primitive.h"
#include "backends/compiler/option_names.h"
#include "backends/compiler/stage.h"
#include "backends/python/option_names.h"
#include "program/error.h"
#include "program/names.h"

namespace conformance {
namespace {

constexpr std::array<std::string_view, 2> variant_option_names{"error", "round_literals"};
constexpr std::array<std::string_view, 2> xla_option_names{"fallback", "min_cut"};

template <typename Enum>
std::vector<std::string> names_from(Enum first) {
  constexpr auto names = enum_names(Enum{});
  return {names.begin() + static_cast<int>(first), names.end()};
}

BackendSpec embedded(std::string name, std::span<const std::string_view> option_names,
                     double time_limit) {
  const bool optional = name == "cuda";
  return {.name = std::move(name),
          .command = "conformance-cpu",
          .option_names = option_names,
          .stages = names_from(compiler::first_graph_stage),
          .primitives = names_from(compiler::Primitive::Constant),
          .time_limit = time_limit,
          .optional = optional};
}

std::vector<BackendSpec> named_backends() {
  return {
      embedded("cpu", compiler::option_names, 20),
      embedded("cuda", compiler::cuda_option_names, 120),
      embedded("cuda-sim", compiler::cuda_option_names, 120),
      {"inductor", Launch::Python, "", python::option_names, {"aot_eager", "dynamo:eager"}},
      {"aot_eager", Launch::Python, "", python::option_names, {"dynamo:eager"}},
      {.name = "xla",
       .launch = Launch::Jax,
       .command = "conformance-cpu",
       .option_names = xla_option_names,
       .control = "cpu",
       .optional = true},
      {"variant", Launch::Native, "conformance-variant", variant_option_names},
  };
}

}  // namespace

bool BackendSpec::knows_option(std::string_view key) const {
  if (launch == Launch::Python && python::is_full_name(key)) return true;
  return launch == Launch::Shell || std::ranges::count(option_names, key) > 0;
}

std::string BackendSpec::option_value(std::string_view key, const std::string& typed) const {
  if (launch == Launch::Shell) return typed;
  const std::string value = boost::trim_copy(typed);
  // Some of PyTorch's settings take `off` as a word.
  if (!python::is_full_name(key)) {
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
    if (name.starts_with("dynamo:")) return {name, Launch::Python, "", python::option_names};
    if (name.starts_with("exec:")) return {name, Launch::Shell, name.substr(colon + 1)};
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
