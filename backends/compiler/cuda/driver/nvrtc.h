#pragma once

#include <string>
#include <vector>

namespace conformance::compiler::cuda {

/// As in "13.0". Throws EnvironmentError if NVRTC is missing.
std::string nvrtc_version();

/// The cubin for an architecture such as "sm_90". Throws TargetFailure if the text is refused, and
/// EnvironmentError if the architecture is.
std::string compile_to_cubin(const std::string& text, const std::string& architecture,
                             const std::vector<std::string>& more_options = {});

}  // namespace conformance::compiler::cuda
