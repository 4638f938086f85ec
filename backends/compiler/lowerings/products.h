#pragma once

#include "backends/compiler/frontend/guards.h"
#include "backends/compiler/ir/builder.h"

namespace conformance::compiler::frontend {

/// `torch.matmul` of values of one dtype. The result of 16-bit floats is not yet rounded.
Value matrix_product(Guards& guards, Value left, Value right);

}  // namespace conformance::compiler::frontend
