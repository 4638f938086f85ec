#pragma once

#include <string>

#include "backends/compiler/cuda/mapping.h"

namespace conformance::compiler::cuda {

/// A `__global__` function for one of the plan's kernels.
std::string emit_kernel(const std::string& name, const loops::Plan& plan,
                        const loops::Kernel& kernel, const Mapping& mapping, int symbol_count);

}  // namespace conformance::compiler::cuda
