#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace conformance {

inline constexpr std::uintmax_t max_file_bytes = std::uintmax_t{256} << 20;

/// A file's contents, less a UTF-8 byte-order mark. Throws UserError, naming the file.
std::string read_file(const std::filesystem::path& path);

/// As `read_file`, for a file that must be UTF-8.
std::string read_text(const std::filesystem::path& path);

/// Replaces a file in one step, so that a reader never sees half of it, and creates its folder. A
/// link, a pipe or a device stays what it is, and is written through. Throws UserError.
void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace conformance
