#pragma once

#include <cstdint>

#include "tests/backends/compiler/cpu/reference.h"

namespace conformance::compiler::testing {

/// A random graph of movement, folds, indexing and matrix products, with any layouts. It works on
/// integers, so its results are exact in any order. With `symbolic`, some sizes are symbols.
Example random_example(std::uint64_t seed, bool symbolic);

}  // namespace conformance::compiler::testing
