#pragma once

#include <optional>
#include <vector>

#include "oracles/envelope/kernel_call.h"
#include "oracles/envelope/memory.h"
#include "oracles/torch/interceptor.h"

namespace conformance::envelope {

using Stack = std::vector<c10::IValue>;

/// The traits of a call, which its arguments can refine: `div` with a rounding mode is no `div`.
KernelTraits traits_of(const bridge::Kernel& kernel, const Stack& arguments);

/// Translates between the dispatcher's stack and a `KernelCall`.
class BoxedCall {
 public:
  BoxedCall(const bridge::Kernel& kernel, const KernelTraits& traits, Stack arguments)
      : kernel_(kernel), traits_(traits), arguments_(std::move(arguments)) {}

  /// For `KernelCall::axes`.
  std::optional<std::vector<std::int64_t>> axes() const;
  bool is_trigamma() const;

  /// Must come before eager runs the kernel, which may overwrite them.
  std::vector<Operand> read_operands(Memory& memory) const;

  /// The tensors that eager wrote or made, given what it returned.
  const std::vector<at::Tensor>& take_results(const Stack& returned);

  /// Implements `KernelCall::evaluate`.
  std::optional<std::vector<Numbers>> evaluate(const std::vector<Operand>& operands,
                                               const Arguments& values) const;

  /// The elements of the first result that depend on the order of the kernel's reads and writes.
  Taints racing_elements(const std::vector<Operand>& operands) const;

 private:
  bool is_read(std::size_t position, const c10::IValue& leaf) const;
  bool writes(std::size_t position) const;
  std::vector<at::Tensor> results_of(const Stack& arguments, const Stack& returned) const;
  bool reads_what_it_writes() const;

  const bridge::Kernel& kernel_;
  KernelTraits traits_;
  Stack arguments_;
  std::vector<at::Tensor> results_;
};

}  // namespace conformance::envelope
