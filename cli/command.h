#pragma once

#include <memory>
#include <string_view>

#include "cli/arguments.h"

namespace conformance {

enum class ExitStatus {
  /// Nothing was found, or only known bugs.
  Clean = 0,
  Findings = 1,
  BadUsage = 2,
  /// A back end cannot run here, or nothing at all could be judged.
  CannotJudge = 3,
};

class Command {
 public:
  virtual ~Command() = default;

  virtual std::string_view name() const = 0;
  virtual std::string_view purpose() const = 0;
  /// Binds the command's members to its flags.
  virtual void declare(Arguments& arguments) = 0;
  virtual ExitStatus run() = 0;
};

std::unique_ptr<Command> fuzz_command();
std::unique_ptr<Command> run_command();
std::unique_ptr<Command> check_command();
std::unique_ptr<Command> reduce_command();
std::unique_ptr<Command> replay_command();
std::unique_ptr<Command> report_command();
std::unique_ptr<Command> mark_command();
std::unique_ptr<Command> bisect_command();
std::unique_ptr<Command> merge_command();
std::unique_ptr<Command> gen_command();
std::unique_ptr<Command> bundle_command();
std::unique_ptr<Command> compile_command();
std::unique_ptr<Command> ops_command();
std::unique_ptr<Command> doctor_command();

}  // namespace conformance
