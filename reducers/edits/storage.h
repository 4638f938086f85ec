#pragma once

#include "program/program.h"

namespace conformance {

/// Gives the tensor a dtype, strides and a storage just large enough. It shows the same values.
void move_to_own_storage(Program& program, Tensor& tensor, DType dtype, const Shape& strides);

}  // namespace conformance
