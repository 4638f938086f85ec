#pragma once

#include <optional>

#include "oracles/checks/evidence.h"

/// Each check gives its first failure, or else its first doubt, or nothing.
namespace conformance::checks {

/// A failure, or a doubt, which is `inconclusive`.
using Objection = std::optional<Judgement>;

/// Keeps the first failure that it hears of, or else the first doubt. So a doubt hides nothing.
class Hearing {
 public:
  /// Whether there is now a failure, and so no need to go on.
  bool hear(Objection objection) {
    if (objection && (!gravest_ || (!has_failure() && is_failure(objection->verdict)))) {
      gravest_ = std::move(objection);
    }
    return has_failure();
  }

  const Objection& gravest() const { return gravest_; }

 private:
  bool has_failure() const { return gravest_ && is_failure(gravest_->verdict); }

  Objection gravest_;
};

Objection check_values(const Evidence& evidence);
Objection check_gradients(const Evidence& evidence);
Objection check_mutated_inputs(const Evidence& evidence);
Objection check_dtypes(const Evidence& evidence);
Objection check_shapes(const Evidence& evidence);
Objection check_requires_grad(const Evidence& evidence);
Objection check_aliases(const Evidence& evidence);
Objection check_shared_outputs(const Evidence& evidence);
Objection check_lost_errors(const Evidence& evidence);
Objection check_strides(const Evidence& evidence);

/// For a compiler that draws other random numbers than eager: what holds for any numbers.
Objection check_laws_of_chance(const Evidence& evidence);

/// Checks eager's backward formulas themselves, for a compiler that has agreed with them.
Objection check_finite_differences(const Evidence& evidence);

/// Doubts a result that differs from eager's in an element that has no bound.
Objection check_coverage(const Evidence& evidence);

/// Whether `step` is a delayed backward, for which the compiler gives the gradient that eager has
/// right after the call. That is right whatever has changed since; eager may by now raise, or use a
/// changed tensor without noticing.
bool gives_timely_gradient(const Evidence& evidence, std::size_t step);

/// Whether the compiler gives, at this backward step, the gradient that eager has when operators
/// read copies. Some save an operand where no version check sees the call's later writes.
bool gives_gradient_of_unwritten_data(const Evidence& evidence, std::size_t step);

/// Whether `error`, raised at a call, is the one that eager raises in the call's backward whenever
/// that comes. A compiler that differentiates ahead of time meets it early.
bool is_error_of_backward(const Program& program, std::size_t call, const Failure& error);

/// Drops from `wrong`, which are elements of a gradient, those that a wrong formula in eager
/// explains.
void excuse_wrong_formulas(const Evidence& evidence, const Pair& pair,
                           std::vector<WrongElement>& wrong);

}  // namespace conformance::checks
