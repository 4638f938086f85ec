#include <algorithm>

#include "program/validate_function.h"

namespace conformance::validation {
namespace {

/// What `torch.nn.Module` needs in order to register its state and to be called.
bool is_module_internal(std::string_view name) {
  static const Names names = {
      "_apply",          "_buffers",        "_call_impl",        "_compiled_call_impl",
      "_get_name",       "_modules",        "_named_members",    "_non_persistent_buffers_set",
      "_parameters",     "_slow_forward",   "_version",          "_wrapped_call_impl",
      "call_super_init", "register_buffer", "register_parameter"};
  return names.contains(name) ||
         (name.starts_with('_') && (name.find("_hook") != name.npos || name.ends_with("_dict")));
}

bool is_module_member(std::string_view name) {
  // clang-format off
  static const Names names = {
      "T_destination", "add_module", "apply", "bfloat16", "buffers", "children", "compile", "cpu",
      "cuda", "double", "dump_patches", "eval", "extra_repr", "forward", "get_buffer",
      "get_extra_state", "get_parameter", "get_submodule", "half", "ipu", "load_state_dict",
      "modules", "mtia", "named_buffers", "named_children", "named_modules", "named_parameters",
      "parameters", "register_module", "requires_grad_", "set_extra_state", "set_submodule",
      "share_memory", "state_dict", "to", "to_empty", "train", "training", "type", "xpu",
      "zero_grad", "_replicate_for_data_parallel"};
  // clang-format on
  return names.contains(name) || (name.starts_with("register_") && name.ends_with("_hook"));
}

}  // namespace

void check_module_names(const Program& program) {
  const auto check = [](bool is_free, const auto& kind, const std::string& name) {
    Place{fmt::format("{} '{}'", kind, name)}.require(
        is_free, "torch.nn.Module has a member of that name; choose another");
  };
  const bool has_layer = std::ranges::count(program.state, StateKind::Submodule, &State::kind) > 0;
  const auto is_taken = [&](const std::string& name) {
    return is_module_internal(name) || (has_layer && name == "Layer");
  };
  bool has_module = false;
  for (const State& state : program.state) {
    if (state.kind == StateKind::Global) continue;
    has_module = true;
    // A plain attribute may hide a member, but PyTorch refuses to register a tensor over one.
    const bool is_registered = state.kind != StateKind::Attribute;
    check(!is_taken(state.name) && !(is_registered && is_module_member(state.name)), state.kind,
          state.name);
  }
  if (!has_module) return;
  for (const Function& function : program.functions) {
    // A method may override another, but the instance's `training` would hide it.
    check(!is_taken(function.name) && function.name != "training", "function", function.name);
  }
}

}  // namespace conformance::validation
