#include <algorithm>

#include "reducers/edit.h"

namespace conformance {

/// A compiler that ignores a conj or neg bit does so for almost any operator. Putting one and the
/// same in the place of all makes those failures one finding.
void use_plain_operator(Program& program, const Trace& /*trace*/, Sites& sites) {
  const auto has_bit = [](const Tensor& tensor) { return tensor.conj || tensor.neg; };
  if (operator_count(program) != 1 || std::ranges::none_of(program.tensors, has_bit)) return;
  for (Function& function : program.functions) {
    if (function.body.empty() || function.body[0].op == "neg" || function.body[0].results.empty()) {
      continue;
    }
    const Statement statement = function.body[0];
    for (const std::string& operand : operands(statement)) {
      if (sites.take()) function.body[0] = {{statement.results[0]}, "neg", {variable(operand)}};
    }
  }
}

}  // namespace conformance
