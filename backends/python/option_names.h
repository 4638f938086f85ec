#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace conformance::python {

/// An `--option` key that the torch.compile worker knows. conformance_worker/switches.py has the
/// same list, and a test holds the two together.
struct Option {
  std::string_view name;
  /// The module that has `name` as an attribute, or empty for an argument of torch.compile.
  /// `device` is PyTorch's default device.
  std::string_view config;
};

inline constexpr auto options = std::to_array<Option>({
    {"dynamic", ""},
    {"fullgraph", ""},
    {"device", "torch"},
    {"capture_dynamic_output_shape_ops", "torch._dynamo.config"},
    {"capture_scalar_outputs", "torch._dynamo.config"},
    {"specialize_float", "torch._dynamo.config"},
    {"activation_memory_budget", "torch._functorch.config"},
    {"enable_complex_wrapper", "torch._functorch.config"},
    {"view_replay_for_aliased_outputs", "torch._functorch.config"},
    {"cpp.enable_tiling_heuristics", "torch._inductor.config"},
    {"cpp.min_chunk_size", "torch._inductor.config"},
    {"cpp.simdlen", "torch._inductor.config"},
    {"cpp_wrapper", "torch._inductor.config"},
    {"freezing", "torch._inductor.config"},
    {"inplace_buffers", "torch._inductor.config"},
    {"max_fusion_size", "torch._inductor.config"},
    {"pattern_matcher", "torch._inductor.config"},
    {"unroll_reductions_threshold", "torch._inductor.config"},
});

/// Any other setting is an option too, by its full name.
constexpr bool is_full_name(std::string_view name) {
  constexpr std::string_view letters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
  return name.find_first_not_of(letters) == name.npos &&
         (name.starts_with("torch._dynamo.config.") ||
          name.starts_with("torch._functorch.config.") ||
          name.starts_with("torch._inductor.config."));
}

inline constexpr auto option_names = [] {
  std::array<std::string_view, options.size()> names;
  std::ranges::transform(options, names.begin(), &Option::name);
  return names;
}();

}  // namespace conformance::python
