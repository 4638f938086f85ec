#pragma once

#include <ATen/core/Tensor.h>

namespace conformance::variant {

/// Adds or multiplies along the last axis, in the tensor's own dtype. The axis's size picks the
/// order: shuffled, one by one, in the lanes of a vector, in blocks or in pairs.
at::Tensor fold(const at::Tensor& terms, bool multiply = false);

}  // namespace conformance::variant
