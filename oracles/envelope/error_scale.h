#pragma once

#include <optional>
#include <vector>

#include "oracles/envelope/kernel_call.h"

/// How large a correct kernel's rounding errors can be, element by element.
namespace conformance::envelope {

/// Whether the kernel is a layer, batch or group norm.
bool standardizes(const KernelCall& call);

/// The real dtype whose rounding a call suffers; nothing if it has only booleans and integers.
std::optional<DType> working_dtype(const KernelCall& call);

/// The dtype of the steps inside a kernel: float32 at least.
DType inner_dtype(DType working);

/// Above this magnitude, of an operand or a result, a step inside the kernel may overflow.
double largest_safe_value(const KernelCall& call, DType working);

/// The backward error of a kernel that `perturbs`.
std::vector<double> operand_errors(const KernelCall& call, const Operand& operand, DType working);

/// The forward error of a kernel that `rounds`, by result. It is infinite where a step on the way
/// can overflow.
std::vector<std::vector<double>> result_errors(const KernelCall& call, DType working);

}  // namespace conformance::envelope
