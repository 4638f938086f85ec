#include "backends/compiler/torch/place.h"

#include <map>

#include <ATen/Context.h>
#include <c10/core/Allocator.h>

#include "backends/compiler/errors.h"
#include "program/error.h"

namespace conformance::compiler::binding {
namespace {

/// PyTorch's allocator hands it out again only to later work on the same stream.
Space::Allocation from_pytorch(std::size_t bytes) {
  struct Held {
    c10::DataPtr memory;
    Address address = reinterpret_cast<Address>(memory.get());
  };
  const auto held = std::make_shared<Held>(c10::GetAllocator(c10::kCUDA)->allocate(bytes));
  return {held, &held->address};
}

/// Each stream has its own, since the vendor's libraries keep work areas.
std::shared_ptr<cuda::Device> gpu_for(c10::Device device) {
  // They are never closed, as the driver may be gone by the end of the process.
  static auto& opened = *new std::map<std::pair<int, void*>, std::shared_ptr<cuda::Device>>;
  void* stream = c10::impl::getDeviceGuardImpl(c10::kCUDA)->getStream(device).native_handle();
  std::shared_ptr<cuda::Device>& gpu = opened[{device.index(), stream}];
  if (gpu) return gpu;
  try {
    auto fresh = cuda::share_gpu({device.index(), stream, from_pytorch});
    if (!fresh->enter()) return fresh;
    cuda::check_toolchain(*fresh);
    return gpu = fresh;
  } catch (const EnvironmentError& error) {
    throw Unsupported(error.what());
  }
}

}  // namespace

Visit::Visit(c10::Device device) : place_{device} {
  if (device.is_cpu()) return;
  // A GPU's scatters add in any order.
  if (at::globalContext().deterministicAlgorithms()) {
    throw Unsupported("deterministic algorithms are asked for on a GPU");
  }
  static std::mutex mutex;
  guard_.reset_device(device);
  turn_ = std::unique_lock(mutex);
  place_.gpu = gpu_for(device);
  if (!place_.gpu->enter()) throw Unsupported("a CUDA graph is being captured");
}

}  // namespace conformance::compiler::binding
