#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backends/compiler/ir/graph.h"
#include "backends/compiler/runtime/space.h"
#include "program/tensor.h"

namespace conformance::compiler::cuda {

/// About as many as a large GPU runs at once.
inline constexpr std::int64_t threads_to_fill = 1 << 18;

/// CUDA C++ with no headers. Each kernel is `extern "C"`, and takes pointers and `int64`s.
struct Source {
  std::string text;
  std::vector<std::string> kernels;
};

struct Launch {
  std::string kernel;
  std::int64_t blocks = 1;
  /// The grid's second dimension.
  std::int64_t splits = 1;
  int threads = 1;
  std::vector<std::int64_t> arguments;
  /// Its results may depend on the order of its threads, as those of a scatter do.
  bool races = false;
};

/// Kernels that are ready to run.
class Module {
 public:
  virtual ~Module() = default;
  virtual void launch(const Launch& launch) = 0;
  /// How many of a kernel's threads run at once, in blocks of that size.
  virtual std::int64_t capacity(const std::string& /*kernel*/, int /*threads*/) const {
    return threads_to_fill;
  }
};

/// An operand or the result of a library call at one run. Strides count elements.
struct Operand {
  Address address;
  DType dtype;
  Shape sizes;
  Shape strides;
};

/// A GPU, or the simulator. Work runs in the order in which it is asked for. A fault throws
/// TargetFailure, from the call that caused it or from a later one.
class Device : public Space {
 public:
  /// Versions and settings that a report should name.
  virtual std::map<std::string, std::string> environment() const = 0;
  virtual std::shared_ptr<Module> load(const Source& source) = 0;

  /// These leave a call to the vendor's library, or return false if there is none that takes it.
  virtual bool multiply(const Operand& /*left*/, const Operand& /*right*/,
                        const Operand& /*result*/) {
    return false;
  }
  virtual bool transform(const Operand& /*values*/, Direction /*direction*/,
                         const Operand& /*result*/) {
    return false;
  }

  virtual void copy(Address to, Address from, std::size_t bytes) = 0;
  virtual void wait() = 0;

  /// Lets this thread use it. False if its stream is being recorded to be replayed, as a CUDA graph
  /// is, which what passes through the host's memory would not survive.
  virtual bool enter() { return true; }
};

/// A GPU that another library uses too. Work joins that library's stream and takes its memory.
struct Tenancy {
  int ordinal = 0;
  void* stream = nullptr;
  std::function<Space::Allocation(std::size_t bytes)> allocate;
};

/// The first GPU. Throws an EnvironmentError that says what is missing.
std::shared_ptr<Device> open_gpu();
std::shared_ptr<Device> share_gpu(Tenancy tenancy);

/// Runs kernels on this processor, and checks them. NVRTC must also accept each for all of
/// `architectures`, such as "sm_90".
std::shared_ptr<Device> open_simulator(std::vector<std::string> architectures = {});

/// Throws EnvironmentError unless the device builds a trivial kernel, so that a broken toolchain
/// is not taken for a bug.
void check_toolchain(Device& device);

}  // namespace conformance::compiler::cuda
