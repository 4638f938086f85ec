#pragma once

#include <optional>

#include "oracles/checks/evidence.h"

/// Each check gives its objection, at the earliest step that has one, or nothing.
namespace conformance::checks {

using Objection = std::optional<Judgement>;

Objection check_values(const Evidence& evidence);
Objection check_gradients(const Evidence& evidence);
Objection check_mutated_inputs(const Evidence& evidence);
Objection check_dtypes(const Evidence& evidence);
Objection check_shapes(const Evidence& evidence);
Objection check_aliases(const Evidence& evidence);
Objection check_lost_errors(const Evidence& evidence);
Objection check_strides(const Evidence& evidence);

/// Checks eager's backward formulas themselves, for a compiler that has agreed with them.
Objection check_finite_differences(const Evidence& evidence);

/// Objects, with `inconclusive`, to a pass that rests on too few judged elements.
Objection check_coverage(const Evidence& evidence);

/// `check_gradients`, with eager taken on trust.
Objection compare_gradients(const Evidence& evidence);

/// Whether finite differences refute eager's gradient. Often they cannot tell.
bool eager_gradient_is_wrong(const Evidence& evidence);

/// Whether `step` is a delayed backward, for which the compiler gives the gradient that eager has
/// right after the call. That is right whatever has changed since; eager may by now raise, or use a
/// changed tensor without noticing.
bool gives_timely_gradient(const Evidence& evidence, std::size_t step);

/// Whether the compiler gives, at this backward step, the gradient that eager has when operators
/// read copies. Some save an operand where no version check sees the call's later writes.
bool gives_gradient_of_unwritten_data(const Evidence& evidence, std::size_t step);

/// Whether finite differences refute eager's formula for any one statement that this backward step
/// goes through. It holds where the whole call cannot be measured.
bool has_wrong_formula(const Program& program, std::size_t backward);

}  // namespace conformance::checks
