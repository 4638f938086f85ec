#pragma once

#include <optional>
#include <vector>

#include "oracles/envelope/kernel_call.h"

/// How large a correct kernel's rounding errors can be, element by element.
namespace conformance::envelope {

/// The real dtype whose rounding a call suffers; nothing if it has only booleans and integers.
std::optional<DType> working_dtype(const KernelCall& call);

/// Whether the call is one real addition, which has no steps on the way that could overflow.
bool is_single_addition(const KernelCall& call);

/// The backward error of a kernel that `perturbs`.
std::vector<double> operand_errors(const KernelCall& call, const Operand& operand, DType working);

/// The forward error of a kernel that `rounds`, by result. It is infinite where a step on the way
/// can overflow.
std::vector<std::vector<double>> result_errors(const KernelCall& call, DType working);

}  // namespace conformance::envelope
