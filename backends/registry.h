#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace conformance {

/// How a back end's worker is started.
enum class Launch {
  /// A program that is installed with the product. It is given the back end's name.
  Native,
  /// The torch.compile worker, on the Python under test.
  Python,
  /// The XLA worker, on a Python that has JAX.
  Jax,
  /// The user's shell command.
  Shell,
};

struct BackendSpec {
  /// As on the command line.
  std::string name;
  Launch launch = Launch::Native;
  /// The program's name, or the shell command.
  std::string command;
  std::span<const std::string_view> option_names;
  /// The back ends that run only the first stages of this one, the cheapest last. Its worker serves
  /// them too.
  std::vector<std::string> cheaper_layers;
  /// The stages at which the switch `interpret` can end its pipeline, in order.
  std::vector<std::string> stages;
  /// The primitives that the switch `isolate` can then have compiled, the most basic first.
  std::vector<std::string> primitives;
  /// A back end that must pass a program before this one's failure on it counts; or empty.
  std::string control;
  /// For one case, in seconds.
  double time_limit = 120;
  /// A machine without it is in good order.
  bool optional = false;

  /// A user's command is offered every option, as nothing is known of it.
  bool knows_option(std::string_view key) const;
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
