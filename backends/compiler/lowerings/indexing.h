#pragma once

#include "backends/compiler/frontend/call.h"

namespace conformance::compiler::frontend {

/// Indices that primitives can follow. Any that is out of range raises, and is replaced meanwhile.
Value checked_indices(const Call& call, Value given, const Size& size, bool wraps);

/// The vector `index` as indices into one axis of `values`, repeated along the others.
Value indices_along(const Call& call, Value values, int axis, bool checks_range = true);

}  // namespace conformance::compiler::frontend
