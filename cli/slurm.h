#pragma once

#include "campaign/fuzzing/fuzzer.h"

namespace conformance {

/// A task of a Slurm job array takes its place in the array as its shard.
Shard slurm_shard();

}  // namespace conformance
