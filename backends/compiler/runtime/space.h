#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace conformance::compiler {

/// Of memory that the host cannot read. It is passed to kernels as their numbers are.
using Address = std::int64_t;

/// Memory apart from the host's, such as a GPU's.
class Space {
 public:
  using Allocation = std::shared_ptr<const Address>;

  virtual ~Space() = default;

  /// It may be released while work that uses it is still waiting.
  virtual Allocation allocate(std::size_t bytes) = 0;
  virtual void upload(Address to, const void* from, std::size_t bytes) = 0;
  /// Waits for the work that was asked for before.
  virtual void download(void* to, Address from, std::size_t bytes) = 0;
};

inline std::byte* pointer_to(Address address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace conformance::compiler
