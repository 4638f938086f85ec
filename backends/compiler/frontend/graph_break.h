#pragma once

#include "backends/compiler/frontend/statements.h"

namespace conformance::compiler::frontend {

/// Launches what the statement reads, has the fallback run it, and returns its named results as
/// tensors that tracing can go on with. Aliasing, writes and gradients carry across.
Tensors break_graph(TraceState& state, const Statement& statement, std::string_view reason);

}  // namespace conformance::compiler::frontend
