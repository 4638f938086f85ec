#pragma once

#include <exception>

#include <ATen/core/Tensor.h>

#include "oracles/torch/dtypes.h"
#include "program/execution.h"
#include "program/tensor.h"

/// Programs' data and statements in libtorch's terms.
namespace conformance::bridge {

/// Makes libtorch single-threaded and silent on the calling thread. The functions that make tensors
/// or run statements call it themselves.
void prepare_libtorch();

/// Throws c10::TypeError for a dtype that programs do not have.
DType from_torch(at::ScalarType dtype);

at::Scalar to_torch(const Scalar& value);
Scalar from_torch(const at::Scalar& value);

/// A 1-D tensor with a copy of `data`.
at::Tensor make_storage(const Elements& data);

/// `storage.as_strided(...)`, after `view(dtype)` if the dtypes differ, with the conj and neg bits.
/// A tensor that requires a gradient is then detached, so it is a leaf that still shares the
/// storage's version counter.
at::Tensor make_view(const Tensor& tensor, const at::Tensor& storage);

/// A contiguous tensor with a copy of `values`.
at::Tensor make_tensor(const DenseTensor& values);

/// A copy of the values that `tensor` shows. It runs no operator.
DenseTensor read_values(const at::Tensor& tensor);

/// The exception as Python would name and word it.
Failure describe(const std::exception& error);

}  // namespace conformance::bridge
