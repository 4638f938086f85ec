#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/quantities.h"

namespace CLI {
class App;
}

namespace conformance {

class Command;

/// One command's flags. It keeps the parser's large header in one file.
class Arguments {
 public:
  /// Takes a flag's text. It throws a UserError with the cause, and the flag is added to that.
  using Reader = std::function<void(const std::string&)>;

  explicit Arguments(CLI::App& app) : app_(app) {}

  /// `usage` is the flag and a name for its value: "--out DIR".
  void option(const std::string& usage, const std::string& help, const Reader& read);
  void option(const std::string& usage, const std::string& help, std::string& value);
  void required(const std::string& usage, const std::string& help, const Reader& read);
  /// A flag that may be repeated; `list` also splits its values at commas, and trims them.
  void repeated(const std::string& usage, const std::string& help,
                std::vector<std::string>& values);
  void list(const std::string& usage, const std::string& help, std::vector<std::string>& values);
  void flag(const std::string& name, const std::string& help, bool& value);
  void positional(const std::string& name, const std::string& help, std::string& value);
  void positionals(const std::string& name, const std::string& help,
                   std::vector<std::string>& values);
  /// Whatever follows `--`.
  void passed_on(const std::string& help, std::vector<std::string>& values);
  /// Lets an environment variable stand in for a declared flag.
  void default_from(const std::string& flag, const std::string& variable);

 private:
  CLI::App& app_;
};

/// The command that the arguments choose, with its flags read; or null after printing the help or
/// the version. Throws UserError.
Command* parse_arguments(int count, char** values,
                         const std::vector<std::unique_ptr<Command>>& commands);

}  // namespace conformance
