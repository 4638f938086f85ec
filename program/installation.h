#pragma once

#include <filesystem>
#include <string_view>

namespace conformance {

/// A program that is installed beside this one.
std::filesystem::path installed_program(std::string_view name);

/// A file or folder that is installed with the product, by the name that CMake gave it.
std::filesystem::path installed_data(std::string_view name);

}  // namespace conformance
