#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backends/compiler/array.h"
#include "program/statement.h"

namespace conformance::compiler {

/// A variable that a statement reads. Its memory must be left as it is.
struct EagerOperand {
  std::string name;
  Datum value;
  /// Whether the statement writes to it.
  bool written = false;
};

/// Takes a cotangent for some of `EagerResults::values`, and returns a gradient for those operands
/// that get one. `overwritten` says, for each operand and then for each value, whether it has been
/// written to since, which is an error if its old contents are needed.
using EagerBackward = std::function<std::vector<std::optional<Array>>(
    const std::vector<std::optional<Array>>& cotangents, const std::vector<bool>& overwritten)>;

struct EagerResults {
  /// The statement's named results, then the new contents of each written operand. A result that
  /// aliases an operand, or another result, shares its `Memory`.
  std::vector<Datum> values;
  EagerBackward backward;
};

/// Runs a statement that the compiler has no lowering for. It throws ProgramError where the
/// statement raises, and may be asked to run one statement more than once.
using Fallback =
    std::function<EagerResults(const Statement& statement, const std::vector<EagerOperand>&)>;

}  // namespace conformance::compiler
