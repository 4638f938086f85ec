#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "backends/compiler/cuda/device.h"
#include "backends/compiler/ir/graph.h"
#include "backends/compiler/loops/schedule.h"
#include "backends/compiler/runtime/executable.h"

namespace conformance::compiler::cuda {

struct Options {
  loops::ScheduleOptions schedule;
  /// A loop is split among blocks if that leaves each thread this many iterations.
  std::int64_t split_from = 32;
  bool verify = false;
  /// "loops" or "cuda", whose text goes to `print`.
  std::string emit;
  std::function<void(std::string_view text)> print;
  /// One of `kernel_faults()`, or empty.
  std::string fault;
  /// Is handed each run's launches, while its data is still on the device, to repeat them.
  std::function<void(std::function<void()> launches)> on_run;
};

/// Kernels for a graph whose complex arithmetic has been lowered. The executable takes and fills
/// host memory, and keeps the device open.
std::unique_ptr<Executable> compile(const Graph& graph, const Options& options,
                                    std::shared_ptr<Device> device);

}  // namespace conformance::compiler::cuda
