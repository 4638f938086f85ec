#pragma once

#include <array>
#include <string_view>

namespace conformance::compiler {

/// The keys of `--option` that the embedded compiler knows.
inline constexpr auto option_names = std::to_array<std::string_view>(
    {"fallback", "narrow", "plant", "simplify", "min_cut", "verify", "interpret", "fuse",
     "vectorize", "reuse", "optimize", "threads", "instructions", "sanitize", "fullgraph",
     "recompile_limit", "isolate"});

/// The same for its back ends `cuda` and `cuda-sim`.
inline constexpr auto cuda_option_names = std::to_array<std::string_view>(
    {"fallback", "narrow", "plant", "simplify", "min_cut", "verify", "interpret", "fuse", "reuse",
     "split_from", "kernel_fault", "nvrtc", "fullgraph", "recompile_limit", "isolate"});

}  // namespace conformance::compiler
