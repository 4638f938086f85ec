#pragma once

#include <memory>

#include "backends/compiler/frontend/variant.h"

namespace conformance::compiler::frontend {

/// Compiles a variant for the call in `frame`, and runs it. If a statement raises, the writes of
/// those before it have reached the arguments.
std::shared_ptr<Variant> trace(Source& source, Frame& frame, bool interpreted);

}  // namespace conformance::compiler::frontend
