#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace conformance {

/// A user's script as they start it: `python PATH ARGUMENTS...`, in the current folder.
struct ScriptCommand {
  std::filesystem::path path;
  std::vector<std::string> arguments;
  /// Run in place of the file's text, but under its name and so beside its modules.
  std::optional<std::string> text;
  /// Heavy imports that are loaded once for all its runs, as `in_fork` (launch.h) takes them.
  std::vector<std::string> imports;
};

}  // namespace conformance
