#pragma once

#include <map>
#include <tuple>

#include "backends/compiler/cuda/device.h"
#include "backends/compiler/cuda/shared_library.h"

namespace conformance::compiler::cuda {

/// Fourier transforms in the current context, on one stream.
class Cufft {
 public:
  /// Throws EnvironmentError if the library is missing.
  explicit Cufft(void* stream,
                 const std::vector<std::string>& paths = toolkit_paths("libcufft.so", {12, 11}));

  std::string version() const;
  /// Along the last axis. Returns false for a transform that cuFFT does not take.
  bool transform(const Operand& values, Direction direction, const Operand& result);

 private:
  using Plan = std::shared_ptr<const int>;

  /// Null if there is none.
  Plan make_plan(DType dtype, int length, int rows) const;

  SharedLibrary library_;
  void* stream_;
  std::map<std::tuple<DType, int, int>, Plan> plans_;
};

}  // namespace conformance::compiler::cuda
