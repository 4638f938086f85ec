#pragma once

#include <cstdint>
#include <string>

#include "campaign/deadline.h"

/// Numbers as people type them. Each parser throws a UserError for a text that it cannot read, or
/// that could mean two things.
namespace conformance {

/// "100000", "100,000", "100_000", "1e5", "100k", "0x2a".
std::uint64_t parse_unsigned(const std::string& text);
std::int64_t parse_positive(const std::string& text);

/// "90" (seconds), "500ms", "90 min", "1h30m", "08:00:00", "1-12:00:00".
Seconds parse_duration(const std::string& text);

/// "4G", "4GB", "512 MiB", all in powers of 1024 as in Slurm; or a large number of bytes.
std::int64_t parse_size(const std::string& text);

}  // namespace conformance
