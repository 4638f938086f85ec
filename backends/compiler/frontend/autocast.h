#pragma once

#include <map>
#include <string>

#include "backends/compiler/frontend/call.h"

namespace conformance::compiler::frontend {

/// The operands that CPU autocast converts before the statement runs, with their new dtypes. Throws
/// NotLowered where the casts fall inside a composite operator.
std::map<std::string, DType> autocast_operands(const Statement& statement,
                                               const Variables& variables, DType narrow);

}  // namespace conformance::compiler::frontend
