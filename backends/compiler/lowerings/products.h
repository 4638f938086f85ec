#pragma once

#include "backends/compiler/frontend/guards.h"
#include "backends/compiler/ir/builder.h"

namespace conformance::compiler::frontend {

/// `torch.matmul` of values of one dtype. The result of 16-bit floats is not yet rounded.
Value matrix_product(Guards& guards, Value left, Value right);

/// Whether eager's matmul uses a factor without copying it, when the other requires a gradient.
bool is_read_in_place(Guards& guards, Layout factor, const Sizes& other, bool is_left);

}  // namespace conformance::compiler::frontend
