#pragma once

#include <cstdint>

#include "backends/compiler/loops/plan.h"

namespace conformance::compiler::cpu {

/// The size of this processor's last level of cache.
std::int64_t host_cache_bytes();

/// Whether a kernel's stores should bypass the cache. That saves reading each line before it is
/// written, and loses nothing if the kernel would push its own results out anyway.
bool should_stream(const loops::Kernel& kernel, std::int64_t cache_bytes);

}  // namespace conformance::compiler::cpu
