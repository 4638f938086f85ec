#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "program/json/values.h"
#include "program/program.h"

namespace conformance {

/// The version of the case format that is written. Every earlier one is still read.
inline constexpr int case_format_version = 1;

Json to_json(const Program& program, DataStyle style);

/// Reads and validates a program. Throws UserError.
Program read_program(const JsonNode& node);

/// The text of a case file, and back.
std::string print_case(const Program& program);
Program parse_case(std::string_view text);

/// As `parse_case` and `expect_confined`, with the file's name in any error.
Program load_case(const std::filesystem::path& path);

}  // namespace conformance
