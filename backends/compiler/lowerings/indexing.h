#pragma once

#include "backends/compiler/frontend/call.h"

namespace conformance::compiler::frontend {

/// Int64 indices in [0, size); with `wraps`, a negative one counts from the end. One that is out of
/// range makes the call raise after the graph has run, and is 0 within the graph.
Value checked_indices(const Call& call, Value given, const Size& size, bool wraps);

/// The vector `index` as indices into one axis of `values`, repeated along the others.
Value indices_along(const Call& call, Value values, int axis, bool checks_range = true);

}  // namespace conformance::compiler::frontend
