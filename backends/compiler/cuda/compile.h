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
  /// Indices have 32 bits while no buffer's bytes, grid or loop exceed this. Half their range
  /// leaves room for a step past the end.
  std::int64_t narrow_limit = 1 << 30;
  bool verify = false;
  /// "loops" or "cuda", whose text goes to `print`. The kernels come without their prelude.
  std::string emit;
  std::function<void(std::string_view text)> print;
  /// One of `kernel_faults()`, or empty.
  std::string fault;
  /// Each run waits for its kernels, so that a fault is thrown by the run that caused it.
  bool waits = false;
};

/// Kernels for a graph whose complex arithmetic has been lowered. The executable keeps the device
/// open, which is its space.
std::unique_ptr<Executable> compile(const Graph& graph, const Options& options,
                                    std::shared_ptr<Device> device);

}  // namespace conformance::compiler::cuda
