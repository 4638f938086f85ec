#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backends/compiler/runtime/space.h"

namespace conformance::compiler {

/// A compiled graph. Several threads may run one for the CPU at once.
class Executable {
 public:
  virtual ~Executable() = default;

  /// Where its inputs and outputs must be. Null is the host's memory.
  virtual std::shared_ptr<Space> space() const { return nullptr; }

  /// `inputs` and `outputs` point at the first elements of the graph's inputs and outputs, and
  /// `symbols` gives the value of each symbol in their sizes.
  virtual void run(std::span<const void* const> inputs, std::span<void* const> outputs,
                   std::span<const std::int64_t> symbols) const = 0;
};

/// Runs on the host's memory, or on copies of it in the executable's space.
inline void run_from_host(const Executable& executable,
                          const std::vector<std::span<std::byte>>& inputs,
                          const std::vector<std::span<std::byte>>& outputs,
                          std::span<const std::int64_t> symbols) {
  const std::shared_ptr<Space> space = executable.space();
  std::vector<Space::Allocation> copies;
  const auto place = [&](const std::vector<std::span<std::byte>>& all) {
    std::vector<void*> pointers;
    for (const std::span<std::byte> bytes : all) {
      if (space) {
        copies.push_back(space->allocate(bytes.size()));
        space->upload(*copies.back(), bytes.data(), bytes.size());
      }
      pointers.push_back(space ? pointer_to(*copies.back()) : bytes.data());
    }
    return pointers;
  };
  const std::vector<void*> targets = place(outputs);
  executable.run(place(inputs), targets, symbols);
  for (std::size_t index = 0; space && index < outputs.size(); ++index) {
    space->download(outputs[index].data(), *copies[index], outputs[index].size());
  }
}

}  // namespace conformance::compiler
