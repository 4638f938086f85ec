#pragma once

#include "backends/compiler/fallback.h"

namespace conformance::compiler {

/// A `Fallback` on libtorch's eager kernels and autograd.
EagerResults run_on_libtorch(const Statement& statement, const std::vector<EagerOperand>& operands,
                             std::optional<DType> autocast);

}  // namespace conformance::compiler
