#pragma once

#include "oracles/envelope/kernel_call.h"

namespace conformance::envelope {

/// How far the long sums or products in a kernel err, relative to the sum of the terms' magnitudes
/// or to the product. It is found by adding up this call's data in several orders: the worst case
/// is n ulps, but only data such as n equal terms comes near it.
double accumulation_error(const KernelCall& call, DType working);

}  // namespace conformance::envelope
