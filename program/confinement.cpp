#include "program/confinement.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "program/error.h"

namespace conformance {
namespace {

using Words = std::set<std::string_view>;

/// `torch.ops.aten` also has TorchScript's built-ins, and as a Python object it has attributes.
bool reaches_outside(std::string_view op) {
  static const Words outside = {"from_file", "save",        "_print",          "warn",
                                "seed",      "manual_seed", "set_grad_enabled"};
  static const Words bitwise = {"__and__",  "__or__",  "__xor__",  "__lshift__",  "__rshift__",
                                "__iand__", "__ior__", "__ixor__", "__ilshift__", "__irshift__"};
  const std::string_view name = base_name(op);
  if (outside.contains(name) || name == "_dir") return true;
  return op.find(".__", bitwise.contains(name) ? op.find(name) : 0) != op.npos;
}

/// PyTorch's settings that take one of a few words. In any other a word may be the name of a
/// program, a folder or a function, and each release brings more of those.
bool is_choice(std::string_view name) {
  static const Words choices = {"activation_memory_budget_runtime_estimator",
                                "activation_memory_budget_solver",
                                "automatic_dynamic_shapes_mark_as",
                                "backward_pass_autocast",
                                "cpu_backend",
                                "cuda_backend",
                                "custom_op_default_layout_constraint",
                                "descriptive_names",
                                "disabled_passes",
                                "enable_floating_point_contract_flag",
                                "fake_tensor_prefer_device_type",
                                "gemm_cache_blocking",
                                "gemm_thread_factors",
                                "inject_log1p_bug_TESTING_ONLY",
                                "inject_relu_bug_TESTING_ONLY",
                                "max_autotune_conv_backends",
                                "max_autotune_flex_search_space",
                                "max_autotune_gemm_backends",
                                "max_autotune_gemm_search_space",
                                "memory_pool",
                                "mixed_mm_choice",
                                "numerics",
                                "numpy_default_complex",
                                "numpy_default_float",
                                "numpy_default_int",
                                "pre_grad_pass_timing",
                                "saved_tensors_hooks_filtering_mode",
                                "side_effect_replay_policy",
                                "triton_kernel_default_layout_constraint"};
  return choices.contains(name.substr(name.rfind('.') + 1));
}

bool is_flag_or_number(std::string_view value) {
  double number = 0;
  const char* const end = std::from_chars(value.data(), value.data() + value.size(), number).ptr;
  // `nan(name)` is a number only to C++.
  return value == "true" || value == "false" ||
         (end == value.data() + value.size() && !value.ends_with(')'));
}

bool is_words(std::string_view value) {
  return std::ranges::all_of(value, [](unsigned char letter) {
    return std::isalnum(letter) || letter == '_' || letter == ',' || letter == '-';
  });
}

}  // namespace

bool is_table_of_passes(std::string_view name, std::string_view value) {
  if (!name.ends_with("_fusion_options") || !value.starts_with('{')) return false;
  const auto table = nlohmann::json::parse(value, nullptr, /*allow_exceptions=*/false);
  if (!table.is_object()) return false;
  auto names = nlohmann::json::object();
  for (const auto& [pass, settings] : table.items()) {
    if (is_words(pass)) names[pass] = nlohmann::json::object();
  }
  // A key that is given twice could hide another value.
  return names == table && std::ranges::count(value, ':') == std::ssize(table);
}

void expect_confined_switch(std::string_view name, std::string_view value) {
  const bool is_harmless = is_flag_or_number(value) || is_table_of_passes(name, value) ||
                           (is_words(value) && (!name.starts_with("torch.") || is_choice(name)));
  if (is_harmless && name.find(".__") == name.npos) return;
  throw UserError(fmt::format(
      "the switch {:?} may name a program, a path or code, which a file must not do; if you trust "
      "it, take it out and give --option {:?}",
      name, fmt::format("{}={}", name, value)));
}

void expect_confined(const Program& program) {
  for (const Function& function : program.functions) {
    for (const Statement* statement : operators_in(function.body)) {
      if (!reaches_outside(statement->op)) continue;
      throw UserError(fmt::format(
          "function '{}': '{}' reaches files or the state of its process, which a case must not do",
          function.name, statement->op));
    }
  }
  for (const auto& [name, value] : program.options.switches) expect_confined_switch(name, value);
}

}  // namespace conformance
