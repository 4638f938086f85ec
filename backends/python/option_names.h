#pragma once

#include <array>
#include <string_view>

namespace conformance::python {

/// The `--option` keys that the torch.compile worker knows. Each switch is described in
/// conformance_worker/switches.json.
inline constexpr auto option_names = std::to_array<std::string_view>({
    "dynamic",
    "fullgraph",
    "activation_memory_budget",
    "capture_dynamic_output_shape_ops",
    "capture_scalar_outputs",
    "cpp.enable_tiling_heuristics",
    "cpp.simdlen",
    "cpp_wrapper",
    "enable_complex_wrapper",
    "freezing",
    "inplace_buffers",
    "max_fusion_size",
    "pattern_matcher",
    "specialize_float",
    "unroll_reductions_threshold",
    "view_replay_for_aliased_outputs",
});

}  // namespace conformance::python
