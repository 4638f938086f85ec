#pragma once

#include <span>
#include <string>

#include "backends/compiler/cuda/device.h"
#include "backends/compiler/loops/plan.h"

/// The plan's library calls, as the kernels of text/library.cu.
namespace conformance::compiler::cuda {

/// A `__global__` function for the call's primitive and dtype.
std::string emit_call(const std::string& name, const loops::Call& call);

/// `buffers` has an address for each of the plan's buffers.
void launch_call(const std::string& name, const loops::Call& call, std::span<const Address> buffers,
                 std::span<const std::int64_t> symbols, Device& device, Module& module);

}  // namespace conformance::compiler::cuda
