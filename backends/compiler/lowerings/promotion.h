#pragma once

#include "backends/compiler/frontend/tensor.h"

/// PyTorch's rules for the dtype of a result, and for the numbers that a dtype accepts.
namespace conformance::compiler::frontend {

/// A 0-dim tensor counts only if it is of a higher category than those with axes, and a Python
/// number only if it is higher than all.
DType result_type(const Tensors& operands);

/// The dtype that a Python number of this kind makes by itself.
DType default_dtype(Category kind);

/// Float32 in place of an integer dtype or Bool.
inline DType inexact(DType dtype) { return is_inexact(dtype) ? dtype : DType::Float32; }

/// The greatest finite value of a floating dtype, or of the parts of a complex one.
double greatest_float(DType dtype);

/// Whether PyTorch converts `value` to `dtype` without an overflow error.
bool fits(const Scalar& value, DType dtype);

/// Throws ProgramError if `number` is a Python number that does not fit.
void require_fit(Tensor number, DType dtype);

/// As `require_fit`, for a number that fills a tensor.
void require_fill(const Type& type, Tensor value);

/// `value`, a Python number or a 0-dim tensor, as every element of a `type`.
Value filled(const Type& type, Tensor value);

}  // namespace conformance::compiler::frontend
