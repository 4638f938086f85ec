#pragma once

#include <span>
#include <string>
#include <string_view>

namespace conformance::compiler::cuda {

/// A deliberate bug in the kernels' text, of a kind that the simulator must see.
struct KernelFault {
  std::string_view name;
  std::string_view description;
  std::string_view right;
  std::string_view wrong;
};

std::span<const KernelFault> kernel_faults();

/// Throws UserError if there is none.
const KernelFault& kernel_fault_named(std::string_view name);

/// Puts the fault of that name into the text. An empty name changes nothing.
void plant(std::string_view fault, std::string& text);

}  // namespace conformance::compiler::cuda
