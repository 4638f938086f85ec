#pragma once

#include <optional>
#include <string>

#include "corpus/finding.h"
#include "reports/script/script.h"

namespace conformance::script {

/// Whether the wrong elements are the indices that an operator such as `argmax` or `sort` returns.
bool has_wrong_indices(const Finding& finding);

/// Turns wrong indices into the values that they select. The operator's operand is computed again,
/// in eager, since making it an output would change what is compiled.
class Selection {
 public:
  /// Nothing if the finding is not about indices, or the operand cannot be computed again.
  static std::optional<Selection> of(const Finding& finding);

  /// The program with a further function that computes the operand, if that takes any.
  Program extended(const Script& script) const;
  /// Statements that return the values which `indices`, an expression, selects.
  Lines return_values(const std::string& indices, const Script& script) const;

 private:
  Selection(const Program& program, const Call& call) : program_(&program), call_(&call) {}

  /// The call's argument that is the operand, if one is.
  const Argument* given_operand() const;

  const Program* program_;
  const Call* call_;
  std::string operand_;
  /// None if the operand is flattened.
  std::optional<std::int64_t> axis_;
  bool keeps_axis_ = true;
};

}  // namespace conformance::script
