#pragma once

#include <memory>

#include "backends/backend.h"

namespace conformance {

/// A back end over libtorch that is correct but computes otherwise than eager, to test the judge.
/// Two options make it wrong: `error=OPERATOR` scales that operator's single-precision results by
/// 1 + 1e-4, and `round_literals=true` rounds the literals of double-precision statements to
/// float32.
std::unique_ptr<Backend> make_variant_backend(const Switches& options);

}  // namespace conformance
