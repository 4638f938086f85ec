#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "backends/compiler/loops/plan.h"
#include "backends/compiler/runtime/executable.h"

namespace conformance::compiler::runtime {

/// A kernel's machine code. `buffers` has an address for each of the plan's buffers. A kernel that
/// `has_tasks` runs positions [begin, end) of its first axis; any other ignores the range.
using KernelFunction = void (*)(void* const* buffers, const std::int64_t* symbols,
                                std::int64_t begin, std::int64_t end, std::int64_t task);

/// Where lanes run along the first axis, every task begins at a multiple of this.
inline constexpr std::int64_t task_alignment = 64;

/// Whether a kernel may be large enough to share among threads.
bool has_tasks(const loops::Kernel& kernel);

/// Runs `plan` on this machine. `functions` has one entry for each kernel, in order, and `code`
/// keeps them loaded. Generated code gives the same results whatever the number of threads.
std::unique_ptr<Executable> make_executable(const loops::Plan& plan,
                                            const std::vector<KernelFunction>& functions,
                                            std::shared_ptr<void> code, int threads);

}  // namespace conformance::compiler::runtime
