#pragma once

#include <span>
#include <vector>

#include "backends/compiler/ir/primitive.h"
#include "program/tensor.h"

namespace conformance::compiler {

/// The elements of `Eliminate`, `Substitute` or `Cholesky` of row-major matrices of `sizes`, in
/// double precision.
std::vector<Scalar> factorized(Primitive primitive, std::span<const Scalar> elements,
                               const Shape& sizes);

}  // namespace conformance::compiler
