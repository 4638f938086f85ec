#pragma once

#include <cstdint>

namespace conformance {

/// Both are 0 for what no longer exists.
std::int64_t process_resident_bytes(int process);
std::int64_t group_resident_bytes(int group);

}  // namespace conformance
