#pragma once

#include "oracles/envelope/kernel_call.h"

/// The rules for values at the ends of a dtype's range, and beyond.
namespace conformance::envelope {

/// Whether infinities and NaN depend on the formula. They do in complex arithmetic, in gradients,
/// in factorizations, and in a convolution or an interpolation, which may multiply by a zero or
/// skip it.
bool needs_finite_values(const KernelCall& call);

/// Taints operand elements that are so large or infinite that the result depends on the formula.
void taint_large_operands(KernelCall& call, DType working);

/// Taints the results that change if the operands that may underflow or overflow do.
void taint_where_range_matters(KernelCall& call, DType working);

/// Where eager makes a NaN of infinite operands although the kernel has a limit there, gives the
/// runs that limit. A compiler may then have either.
void take_limits(KernelCall& call);

}  // namespace conformance::envelope
