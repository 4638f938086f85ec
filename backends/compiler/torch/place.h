#pragma once

#include <memory>
#include <mutex>

#include <c10/core/Device.h>
#include <c10/core/DeviceGuard.h>

#include "backends/compiler/cuda/device.h"

namespace conformance::compiler::binding {

/// Where a piece runs: the CPU, or one stream of one of PyTorch's GPUs.
struct Place {
  c10::Device device = c10::kCPU;
  /// Null for the CPU.
  std::shared_ptr<cuda::Device> gpu;
};

/// This thread's turn at a device, on the stream that PyTorch has made current there.
class Visit {
 public:
  /// Throws Unsupported if compiled code cannot run there now.
  explicit Visit(c10::Device device);

  const Place& place() const { return place_; }

 private:
  c10::OptionalDeviceGuard guard_;
  std::unique_lock<std::mutex> turn_;
  Place place_;
};

}  // namespace conformance::compiler::binding
