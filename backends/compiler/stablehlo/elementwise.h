#pragma once

#include "backends/compiler/ir/primitive.h"
#include "backends/compiler/stablehlo/writer.h"

namespace conformance::compiler::stablehlo {

/// `result` gives the type. Where StableHLO has the operation it is used as it is, complex or not.
Value write_elementwise(Writer& writer, Primitive primitive, const Values& operands,
                        const Value& result);

}  // namespace conformance::compiler::stablehlo
