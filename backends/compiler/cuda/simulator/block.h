#pragma once

#include <functional>
#include <string>

#include "backends/compiler/cuda/simulator/hooks.h"

namespace conformance::compiler::cuda {

enum class Order { Ascending, Descending };

/// Points the hooks' barrier and shuffle at the block that is running.
void attach_block(SimulatorHooks& hooks);

/// Runs the threads of one block as fibres. Each warp runs as far as it can before the next does,
/// which is the schedule that a missing barrier survives least. Returns the fault, or nothing.
std::string run_block(SimulatorHooks& hooks, const std::function<void()>& thread, Order order);

/// Ends the running block from within one of its threads.
[[noreturn]] void fault(std::string cause);

}  // namespace conformance::compiler::cuda
