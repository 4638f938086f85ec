#pragma once

#include "oracles/envelope/kernel_call.h"

namespace conformance::envelope {

/// How far the long sums or products in a kernel err. It is found by trial on this call's data: the
/// worst case is n ulps, but only data such as n equal terms comes near it.
Accumulation accumulation_errors(const KernelCall& call, DType working);

}  // namespace conformance::envelope
