#include <algorithm>
#include <cstring>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/compiler/cuda/device.h"
#include "backends/compiler/cuda/driver/nvrtc.h"
#include "backends/compiler/cuda/simulator/block.h"
#include "backends/compiler/cuda/simulator/host_code.h"
#include "backends/compiler/errors.h"

namespace conformance::compiler::cuda {
namespace {

/// As a GPU's allocations have.
constexpr std::align_val_t alignment{256};
/// Left free after an allocation, so that an overrun does not land in the next.
constexpr std::size_t margin = 4096;

/// The size of each allocation, by its address.
using Allocations = std::map<Address, std::size_t>;

Allocations& allocations() {
  static Allocations all;
  return all;
}

/// Those that the running kernel was given. It has no business with any other.
Allocations reachable;

Allocations::const_iterator owner_of(const Allocations& among, Address address, std::size_t bytes) {
  auto found = among.upper_bound(address);
  if (found == among.begin()) return among.end();
  --found;
  return address + bytes <= found->first + found->second ? found : among.end();
}

void check_access(const void* pointer, unsigned long bytes) {
  const auto address = reinterpret_cast<Address>(pointer);
  if (owner_of(reachable, address, bytes) == reachable.end())
    fault("out-of-bounds access to global memory");
  if (address % bytes != 0) fault(fmt::format("misaligned access of {} bytes", bytes));
}

void check_index(long long index, long long count) {
  if (index < 0 || index >= count) fault("out-of-bounds access to a shared or local array");
}

std::string snapshot() {
  std::string bytes;
  for (const auto& [address, size] : reachable)
    bytes.append(reinterpret_cast<const char*>(pointer_to(address)), size);
  return bytes;
}

void restore(const std::string& bytes) {
  for (std::size_t done = 0; const auto& [address, size] : reachable) {
    std::memcpy(pointer_to(address), bytes.data() + done, size);
    done += size;
  }
}

class SimulatedModule final : public Module {
 public:
  explicit SimulatedModule(const Source& source) : library_(compile_for_host(source)) {
    *library_.find<SimulatorHooks**>("hooks") = &hooks_;
    attach_block(hooks_);
  }

  /// Runs it twice, in opposite orders.
  void launch(const Launch& launch) override {
    reachable.clear();
    for (const Address argument : launch.arguments) {
      const auto owner = owner_of(allocations(), argument, 0);
      if (owner != allocations().end()) reachable.insert(*owner);
    }
    const std::string before = snapshot();
    run_grid(launch, Order::Descending);
    const std::string first = snapshot();
    restore(before);
    run_grid(launch, Order::Ascending);
    if (!launch.races && snapshot() != first)
      fail(launch, "a race: the result depends on the order of the threads");
  }

 private:
  [[noreturn]] static void fail(const Launch& launch, const std::string& cause) {
    throw TargetFailure{{"DeviceFault", cause + " (simulated)", "",
                         fmt::format("in {}<<<({}, {}), {}>>>", launch.kernel, launch.blocks,
                                     launch.splits, launch.threads)}};
  }

  void run_grid(const Launch& launch, Order order) {
    const auto entry = library_.find<void (*)(const std::int64_t*)>("run_" + launch.kernel);
    const std::function<void()> thread = [&] { entry(launch.arguments.data()); };
    const auto narrow = [](std::int64_t x, std::int64_t y) {
      return SimulatorHooks::Index{static_cast<unsigned>(x), static_cast<unsigned>(y), 1};
    };
    hooks_.block_size = narrow(launch.threads, 1);
    const std::int64_t count = launch.blocks * launch.splits;
    for (std::int64_t turn = 0; turn < count; ++turn) {
      const std::int64_t block = order == Order::Ascending ? turn : count - 1 - turn;
      hooks_.block = narrow(block % launch.blocks, block / launch.blocks);
      if (const std::string cause = run_block(hooks_, thread, order); !cause.empty())
        fail(launch, cause);
    }
  }

  SharedLibrary library_;
  SimulatorHooks hooks_{.check_access = check_access, .check_index = check_index};
};

class Simulator final : public Device {
 public:
  explicit Simulator(std::vector<std::string> architectures)
      : architectures_(std::move(architectures)) {}

  std::map<std::string, std::string> environment() const override {
    std::map<std::string, std::string> environment{{"device", "simulated"}};
    if (!architectures_.empty())
      environment["NVRTC"] =
          fmt::format("{}, for {}", nvrtc_version(), fmt::join(architectures_, " and "));
    return environment;
  }

  std::shared_ptr<Module> load(const Source& source) override {
    for (const std::string& architecture : architectures_)
      compile_to_cubin(source.text, architecture);
    return std::make_shared<SimulatedModule>(source);
  }

  /// Fresh memory is all ones, which as a float is NaN.
  Allocation allocate(std::size_t bytes) override {
    const auto address = reinterpret_cast<Address>(operator new(bytes + margin, alignment));
    std::memset(pointer_to(address), 0xFF, bytes);
    allocations()[address] = bytes;
    return {new Address(address), [](const Address* memory) {
              allocations().erase(*memory);
              operator delete(pointer_to(*memory), alignment);
              delete memory;
            }};
  }

  void upload(Address to, const void* from, std::size_t bytes) override {
    std::memcpy(pointer_to(to), from, bytes);
  }
  void download(void* to, Address from, std::size_t bytes) override {
    std::memcpy(to, pointer_to(from), bytes);
  }
  void copy(Address to, Address from, std::size_t bytes) override {
    download(pointer_to(to), from, bytes);
  }
  void wait() override {}

 private:
  std::vector<std::string> architectures_;
};

}  // namespace

std::shared_ptr<Device> open_simulator(std::vector<std::string> architectures) {
  return std::make_shared<Simulator>(std::move(architectures));
}

}  // namespace conformance::compiler::cuda
