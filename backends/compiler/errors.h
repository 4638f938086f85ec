#pragma once

#include <stdexcept>

namespace conformance::compiler {

/// The compiled program raises, as it would in eager PyTorch.
struct ProgramError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The program needs something that the compiler lacks, such as a fallback.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace conformance::compiler
