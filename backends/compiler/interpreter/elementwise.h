#pragma once

#include "backends/compiler/ir/primitive.h"
#include "program/scalar.h"

namespace conformance::compiler {

/// An arithmetic primitive on one element, in double precision. One of one operand ignores `y`.
Scalar apply_to(Primitive primitive, const Scalar& x, const Scalar& y);

}  // namespace conformance::compiler
