#pragma once

#include <cstdint>
#include <span>

namespace conformance::compiler {

/// A compiled graph. Several threads may run one for the CPU at once.
class Executable {
 public:
  virtual ~Executable() = default;

  /// `inputs` and `outputs` point at the first elements of the graph's inputs and outputs, and
  /// `symbols` gives the value of each symbol in their sizes.
  virtual void run(std::span<const void* const> inputs, std::span<void* const> outputs,
                   std::span<const std::int64_t> symbols) const = 0;
};

}  // namespace conformance::compiler
