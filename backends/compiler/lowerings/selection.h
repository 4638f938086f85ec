#pragma once

#include "backends/compiler/frontend/call.h"

namespace conformance::compiler::frontend {

/// Int64 [count, rank], by columns: where a tensor is not zero. It ends a graph to learn the count.
Tensor true_positions(const Call& call, Tensor mask);

}  // namespace conformance::compiler::frontend
