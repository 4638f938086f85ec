#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace conformance::compiler::cuda {

/// Of device memory. It is passed to kernels as their numbers are.
using Address = std::int64_t;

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

/// A GPU, or the simulator. Work runs in the order in which it is asked for. A fault throws
/// TargetFailure, from the call that caused it or from a later one.
class Device {
 public:
  using Memory = std::shared_ptr<const Address>;

  virtual ~Device() = default;

  /// Versions and settings that a report should name.
  virtual std::map<std::string, std::string> environment() const = 0;
  virtual std::shared_ptr<Module> load(const Source& source) = 0;

  /// It may be released while work that uses it is still waiting.
  virtual Memory allocate(std::size_t bytes) = 0;
  virtual void upload(Address to, const void* from, std::size_t bytes) = 0;
  virtual void download(void* to, Address from, std::size_t bytes) = 0;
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
