#pragma once

#include <string>

#include "backends/compiler/cpu/jit.h"
#include "backends/compiler/loops/plan.h"

namespace conformance::compiler::cpu {

/// Adds `kernel` to `module`, as a `runtime::KernelFunction` called `name`. With `streams`, its
/// stores bypass the cache where they can.
void emit_kernel(llvm::Module& module, const loops::Kernel& kernel, const std::string& name,
                 Machine machine, bool streams);

}  // namespace conformance::compiler::cpu
