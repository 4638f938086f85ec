#pragma once

#include "backends/compiler/cuda/device.h"
#include "backends/compiler/cuda/shared_library.h"

namespace conformance::compiler::cuda {

/// Matrix products in the current context, on one stream.
class Cublas {
 public:
  /// Throws EnvironmentError if the library is missing or cannot start.
  explicit Cublas(void* stream,
                  const std::vector<std::string>& paths = toolkit_paths("libcublas.so", {13, 12}));

  std::string version() const;
  /// Returns false for a product that cuBLAS does not take.
  bool multiply(const Operand& left, const Operand& right, const Operand& result) const;

 private:
  SharedLibrary library_;
  std::shared_ptr<void> handle_;
};

}  // namespace conformance::compiler::cuda
