#pragma once

#include "oracles/envelope/kernel_call.h"

namespace conformance::envelope {

/// Singular vectors and eigenvectors are defined up to a phase, which cancels in the gradients of
/// the values. This gives each run's vectors the phases of eager's.
void align_phases(KernelCall& call);

/// Whether the kernel gives such vectors.
bool has_phases(const KernelCall& call);

}  // namespace conformance::envelope
