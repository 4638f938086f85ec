#include "campaign/workers/launch.h"

#include <algorithm>
#include <cstdlib>

#include "program/error.h"
#include "program/files.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;

std::string prepend(const fs::path& folder, const char* variable) {
  const char* rest = std::getenv(variable);
  return folder.string() + (rest && *rest ? std::string(":") + rest : "");
}

/// Jobs are the unit of parallelism, so each worker keeps to one thread.
CommandLine confined(fs::path program, std::vector<std::string> arguments, const Scratch& scratch) {
  return {std::move(program),
          std::move(arguments),
          {{"TMPDIR", scratch.folder()}, {"OMP_NUM_THREADS", "1"}, {"MKL_NUM_THREADS", "1"}}};
}

CommandLine python_command(const fs::path& python, std::vector<std::string> arguments,
                           const Scratch& scratch) {
  CommandLine command = confined(python, std::move(arguments), scratch);
  // With another g++ than the one beside its Python, Inductor silently drops to scalar code.
  command.environment["PATH"] = prepend(python.parent_path(), "PATH");
  command.environment["PYTHONPATH"] = prepend(installed_data("python"), "PYTHONPATH");
  // The caller's folder may be a PyTorch checkout, which must not shadow the installation.
  command.environment["PYTHONSAFEPATH"] = "1";
  command.environment["TORCHINDUCTOR_CACHE_DIR"] = scratch.folder() / "inductor";
  return command;
}

}  // namespace

CommandLine reference_command(const Scratch& scratch) {
  return confined(installed_program("conformance-reference"), {}, scratch);
}

CommandLine worker_command(const Target& target, const Setup& setup, const Scratch& scratch) {
  const std::string& command = target.backend.command;
  switch (target.backend.launch) {
    case Launch::Native: return confined(installed_program(command), {}, scratch);
    case Launch::Python: return python_command(setup.python, {"-m", "conformance_worker"}, scratch);
    case Launch::Shell: return confined("/bin/sh", {"-c", "exec " + command}, scratch);
  }
  throw InternalError("not a way to launch a worker");
}

CommandLine reproducer_command(const fs::path& script, const Target& target, const Setup& setup,
                               const Scratch& scratch) {
  if (target.backend.launch == Launch::Python)
    return python_command(setup.python, {script}, scratch);
  const Limits limits = case_limits(target, setup);
  CommandLine command = confined(default_python(), {script}, scratch);
  command.environment["CONFORMANCE"] = installed_program("conformance");
  command.environment["CONFORMANCE_TIMEOUT"] = std::to_string(limits.time.count());
  command.environment["CONFORMANCE_MEMORY"] = std::to_string(limits.memory);
  return command;
}

Limits case_limits(const Target& target, const Setup& setup) {
  const Seconds usual(target.backend.launch == Launch::Native ? 20 : 120);
  return {setup.time_limit.value_or(usual) * target.time_share, setup.memory_limit};
}

Limits overhead_limits(const Setup& setup) {
  return {std::max(Seconds(300), setup.time_limit.value_or(Seconds{})),
          std::max(Setup{}.memory_limit, setup.memory_limit)};
}

}  // namespace conformance
