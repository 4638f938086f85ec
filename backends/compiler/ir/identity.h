#pragma once

#include <cstdint>

#include "backends/compiler/ir/primitive.h"
#include "program/dtype.h"
#include "program/scalar.h"

namespace conformance::compiler {

/// The greatest value of an integer dtype.
std::int64_t greatest_integer(DType dtype);

/// What a fold over no elements gives. For `ComplexProduct` it is the real part.
Scalar identity_of(Combiner combiner, DType dtype);

}  // namespace conformance::compiler
