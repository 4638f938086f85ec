#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace conformance {

/// How a back end's worker is started. All else is in its greeting.
struct BackendSpec {
  /// As on the command line.
  std::string name;
  /// The worker is this Python module, or else the program, or else the user's shell command.
  std::string module;
  /// One that is installed with the product, and is given the back end's name. Beside a module, the
  /// module starts it.
  std::string program;
  std::string shell_command;
  /// The folder in the per-user cache whose Python runs the module, unless the user names another.
  std::string installation;
  /// Whether the program has a build with ASan and UBSan, and a libFuzzer target.
  bool has_sanitizers = false;
  /// A machine without it is in good order.
  bool optional = false;

  bool runs_on_python() const { return !module.empty(); }
  /// The value as the worker reads it: `False` and `off` become `false`.
  std::string option_value(std::string_view key, const std::string& typed) const;
};

/// A back end's own spelling of `Inductor` or `aot-eager`; any other text, trimmed.
std::string backend_name(const std::string& typed);

/// Throws a UserError that lists the back ends.
BackendSpec find_backend(const std::string& name);

/// The names in values of `--backend`. A comma after `exec:` belongs to the command, unless a back
/// end's name follows it. Throws UserError for a value that has none.
std::vector<std::string> split_backends(const std::vector<std::string>& lists);

/// The back ends whose names are fixed.
std::vector<std::string> backend_names();

}  // namespace conformance
