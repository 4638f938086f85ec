#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backends/compiler/ir/graph.h"
#include "backends/compiler/runtime/space.h"
#include "program/tensor.h"

namespace conformance::compiler::cuda {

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
};

/// The first GPU. Throws an EnvironmentError that says what is missing.
std::shared_ptr<Device> open_gpu();

/// Runs kernels on this processor, and checks them. NVRTC must also accept each for all of
/// `architectures`, such as "sm_90".
std::shared_ptr<Device> open_simulator(std::vector<std::string> architectures = {});

/// Throws EnvironmentError unless the device builds a trivial kernel, so that a broken toolchain
/// is not taken for a bug.
void check_toolchain(Device& device);

}  // namespace conformance::compiler::cuda
