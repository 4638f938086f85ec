#pragma once

#include <memory>

#include <ATen/core/TensorBase.h>

#include "backends/compiler/array.h"
#include "backends/compiler/torch/place.h"

/// PyTorch's tensors as arrays and back, with no copy.
namespace conformance::compiler::binding {

/// Whether it is dense, on that device, and wrapped in nothing that would change what operators do.
bool is_plain(const at::TensorBase& tensor, c10::Device device);

/// An array on a plain tensor's memory, which follows the tensor's version.
Array borrow(const at::TensorBase& tensor, const Place& place);

/// New memory from PyTorch's allocator.
std::shared_ptr<Loan> lend(std::size_t bytes, const Place& place);

/// A tensor on the memory of an array that was borrowed or lent, with no history.
at::TensorBase tensor_of(const Array& array);

}  // namespace conformance::compiler::binding
