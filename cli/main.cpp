#include <filesystem>

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "program/error.h"
#include "program/output.h"

namespace conformance {
namespace {

ExitStatus dispatch(int count, char** values) {
  std::vector<std::unique_ptr<Command>> commands;
  for (const auto make : {fuzz_command, run_command, check_command, reduce_command, replay_command,
                          report_command, mark_command, bisect_command, merge_command, gen_command,
                          bundle_command, compile_command, ops_command, doctor_command}) {
    commands.push_back(make());
  }
  const auto report = [](const char* kind, const std::exception& error, ExitStatus status) {
    // If this cannot be written either, the status must still say what went wrong.
    std::fputs(fmt::format("conformance: {}{}\n", kind, error.what()).c_str(), stderr);
    return status;
  };
  try {
    // If standard output is closed, the next file to be opened takes its place and is written to.
    if (struct stat output{}; fstat(STDOUT_FILENO, &output) < 0)
      throw EnvironmentError("standard output is closed");
    Command* command = parse_arguments(count, values, commands);
    stop_on_signals();
    const ExitStatus status = command ? command->run() : ExitStatus::Clean;
    flush_output();
    return status;
  } catch (const UserError& error) {
    return report("", error, ExitStatus::BadUsage);
  } catch (const std::filesystem::filesystem_error& error) {
    return report("", error, ExitStatus::BadUsage);
  } catch (const EnvironmentError& error) {
    return report("", error, ExitStatus::CannotJudge);
  } catch (const Interrupted&) {
    return report("", std::runtime_error("interrupted"), ExitStatus::CannotJudge);
  } catch (const std::system_error& error) {
    // Whoever was reading the output, as `head` does, has seen enough.
    if (error.code() == std::errc::broken_pipe) return ExitStatus::CannotJudge;
    return report("", error, ExitStatus::CannotJudge);
  } catch (const std::exception& error) {
    return report("internal error: ", error, ExitStatus::CannotJudge);
  }
}

}  // namespace
}  // namespace conformance

int main(int count, char** values) {
  return static_cast<int>(conformance::dispatch(count, values));
}
