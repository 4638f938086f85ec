#pragma once

#include <stdexcept>
#include <utility>

#include "program/execution.h"

namespace conformance::compiler {

/// The compiled program raises, as it would in eager PyTorch.
struct ProgramError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The program needs something that the compiler lacks, such as a fallback.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// `fullgraph` forbids what the program needs. The message names the statement and the reason.
struct NotOneGraph : Unsupported {
  using Unsupported::Unsupported;
};

/// Thrown by an executable whose compiler or device has failed. It ends the program, even at a step
/// that is marked to raise.
struct TargetFailure : std::runtime_error {
  explicit TargetFailure(Failure failure, bool is_lasting = false)
      : runtime_error(failure.type + ": " + failure.message),
        failure(std::move(failure)),
        is_lasting(is_lasting) {}

  Failure failure;
  /// The process can run nothing more.
  bool is_lasting;
};

}  // namespace conformance::compiler
