#pragma once

#include "backends/compiler/cuda/compile.h"
#include "backends/compiler/options.h"

namespace conformance::compiler {

/// Options by which graphs run on the device. The `schedule`, `verify`, `emit` and `print` of
/// `settings` are replaced by those of `Options`.
Options on_device(Options options, std::shared_ptr<cuda::Device> device,
                  cuda::Options settings = {});

}  // namespace conformance::compiler
