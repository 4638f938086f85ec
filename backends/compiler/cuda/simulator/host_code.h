#pragma once

#include "backends/compiler/cuda/device.h"
#include "backends/compiler/cuda/shared_library.h"

namespace conformance::compiler::cuda {

/// The kernels, compiled for this processor against the shim. `run_NAME` runs one thread of each.
SharedLibrary compile_for_host(const Source& source);

}  // namespace conformance::compiler::cuda
