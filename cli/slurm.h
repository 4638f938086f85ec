#pragma once

#include <cstdint>
#include <optional>

#include "campaign/fuzzing/fuzzer.h"

namespace conformance {

/// A task of a Slurm job array takes its place in the array as its shard.
Shard slurm_shard();

/// The cores that Slurm has granted this task. Not every cluster binds the task to them.
std::optional<std::int64_t> slurm_cores();

}  // namespace conformance
