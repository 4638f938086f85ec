#pragma once

#include "oracles/envelope/kernel_call.h"
#include "oracles/envelope/noise.h"

namespace conformance::envelope {

/// Carries every run through one kernel call: fills in the results' runs and taint. With no `noise`
/// the runs are those of finite differences. Returns false if the kernel raises or changes a
/// result's shape in some run; everything is then tainted.
bool follow(KernelCall& call, Noise* noise);

}  // namespace conformance::envelope
