#pragma once

#include <string>
#include <vector>

#include "campaign/target.h"

namespace conformance {

/// `cpu`, and `cuda` too if there is an NVIDIA driver and it does not deny having a GPU.
std::vector<std::string> default_backends();

/// For targets that the user did not ask for: removes each optional one that cannot be used here,
/// and returns a line for each that says why.
std::vector<std::string> drop_unusable_targets(Setup& setup);

}  // namespace conformance
