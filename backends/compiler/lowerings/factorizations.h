#pragma once

#include "backends/compiler/ir/builder.h"

/// The primitives of these names, for matrices of a known order. Small ones are unrolled instead,
/// so that they fuse and a batch runs in lanes. No result has a gradient.
namespace conformance::compiler::frontend {

Value entry(Value matrices, std::int64_t row, std::int64_t column);

struct Elimination {
  Value rows;
  /// As [batch, n, 1]. Their product is the determinant.
  Value pivots;
};

Elimination eliminate(Value rows);
Value substitute(Value rows);
Value cholesky(Value matrices);

}  // namespace conformance::compiler::frontend
