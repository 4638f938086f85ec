#pragma once

#include "program/program.h"

namespace conformance {

/// Whether another tensor views the same storage.
bool shares_storage(const Program& program, const Tensor& tensor);

/// Gives the tensor a dtype, strides and a storage just large enough. It shows the same values.
void move_to_own_storage(Program& program, Tensor& tensor, DType dtype, const Shape& strides);

}  // namespace conformance
