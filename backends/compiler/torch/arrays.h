#pragma once

#include <memory>
#include <optional>

#include <ATen/core/TensorBase.h>

#include "backends/compiler/array.h"

/// PyTorch's tensors as arrays and back, with no copy.
namespace conformance::compiler::binding {

std::optional<DType> dtype_of(c10::ScalarType type);

/// Whether it is dense, on the CPU, and wrapped in nothing that would change what operators do.
bool is_plain(const at::TensorBase& tensor);

/// An array on a plain tensor's memory, which follows the tensor's version.
Array borrow(const at::TensorBase& tensor);

/// New memory from PyTorch's allocator.
std::shared_ptr<Loan> lend(std::size_t bytes);

/// A tensor on the memory of an array that was borrowed or lent, with no history.
at::TensorBase tensor_of(const Array& array);

}  // namespace conformance::compiler::binding
