#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "backends/compiler/loops/plan.h"
#include "backends/compiler/runtime/executable.h"

namespace conformance::compiler::runtime {

/// A kernel's machine code. `buffers` has an address for each of the plan's buffers. It runs
/// positions [begin, end) of its `task_axis`, and ignores the range if it has none.
using KernelFunction = void (*)(void* const* buffers, const std::int64_t* symbols,
                                std::int64_t begin, std::int64_t end, std::int64_t task);

/// Where lanes run along the task axis, every task begins at a multiple of this.
inline constexpr std::int64_t task_alignment = 64;

/// The axis of the grid that is cut up to share the kernel among threads, if that may pay.
std::optional<int> task_axis(const loops::Kernel& kernel);

using ThreadCount = std::function<int()>;

/// Runs `plan` on this machine. `functions` has one entry for each kernel, in order, and `code`
/// keeps them loaded. Generated code gives the same results whatever the number of threads.
std::unique_ptr<Executable> make_executable(const loops::Plan& plan,
                                            const std::vector<KernelFunction>& functions,
                                            std::shared_ptr<void> code, ThreadCount threads);

}  // namespace conformance::compiler::runtime
