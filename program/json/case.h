#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "program/json/values.h"
#include "program/program.h"

namespace conformance {

/// The latest version of the case format. A case is written in the earliest that can hold it.
inline constexpr int case_format_version = 2;

Json to_json(const Program& program, DataStyle style);

/// Reads and validates a program. Throws UserError.
Program read_program(const JsonNode& node);

/// The text of a case file, and back.
std::string print_case(const Program& program);
Program parse_case(std::string_view text);

/// As `parse_case` and `expect_confined`, with the file's name in any error.
Program load_case(const std::filesystem::path& path);

}  // namespace conformance
