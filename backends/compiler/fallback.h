#pragma once

#include <functional>
#include <map>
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
  /// Whether it is an inference tensor, which it is an error to save for the backward.
  bool is_inference = false;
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
  /// By position, the results that are not merely views of an operand but that very tensor.
  std::map<std::size_t, std::size_t> returned_operands;
};

/// Runs a statement that the compiler has no lowering for. It throws ProgramError where the
/// statement raises, and may be asked to run one statement more than once. `autocast` is the
/// narrow dtype, if the statement is in an autocast block.
using Fallback = std::function<EagerResults(
    const Statement& statement, const std::vector<EagerOperand>&, std::optional<DType> autocast)>;

}  // namespace conformance::compiler
