#include "campaign/workers/launch.h"

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include "program/error.h"
#include "program/installation.h"

namespace conformance {
namespace {

namespace fs = std::filesystem;

std::string prepend(const fs::path& folder, const char* variable) {
  const char* rest = std::getenv(variable);
  return folder.string() + (rest && *rest ? std::string(":") + rest : "");
}

/// Jobs are the unit of parallelism, so each worker keeps to one thread.
CommandLine confined(fs::path program, std::vector<std::string> arguments) {
  return {std::move(program),
          std::move(arguments),
          {{"OMP_NUM_THREADS", "1"}, {"MKL_NUM_THREADS", "1"}}};
}

/// oneDNN keeps its last 1,024 kernels, some 70 MB, and random shapes seldom use one again.
CommandLine with_libtorch(const std::string& name, std::vector<std::string> arguments) {
  CommandLine command = confined(installed_program(name), std::move(arguments));
  command.environment["ONEDNN_PRIMITIVE_CACHE_CAPACITY"] = "16";
  command.environment["LRU_CACHE_CAPACITY"] = "16";
  return command;
}

CommandLine python_command(const fs::path& python, std::vector<std::string> arguments) {
  CommandLine command = confined(python, std::move(arguments));
  // With another g++ than the one beside its Python, Inductor silently drops to scalar code.
  command.environment["PATH"] = prepend(python.parent_path(), "PATH");
  command.environment["PYTHONPATH"] = prepend(installed_data("python"), "PYTHONPATH");
  // The caller's folder may be a PyTorch checkout, which must not shadow the installation.
  command.environment["PYTHONSAFEPATH"] = "1";
  command.cache_variables.emplace_back("TORCHINDUCTOR_CACHE_DIR");
  return command;
}

/// The user's choice, or else the one that `./dev jax` installs.
fs::path jax_python(const Setup& setup) {
  const auto variable = [](const char* name, const fs::path& absent) {
    const char* value = std::getenv(name);
    return value && *value ? fs::path(value) : absent;
  };
  const fs::path caches = variable("XDG_CACHE_HOME", variable("HOME", "/") / ".cache");
  const fs::path installed =
      variable("CONFORMANCE_CACHE", caches / "conformance") / "jax/bin/python";
  std::error_code ignored;
  return setup.python == default_python() && fs::exists(installed, ignored) ? installed
                                                                            : setup.python;
}

CommandLine sanitized(const std::string& name, std::vector<std::string> arguments) {
  CommandLine command = with_libtorch(name, std::move(arguments));
  if (!fs::exists(command.program)) {
    throw EnvironmentError(fmt::format("{} is not built; `./dev build guided` builds it", name));
  }
  // libtorch and LLVM, which are not instrumented, keep memory to the end on purpose.
  command.environment["ASAN_OPTIONS"] = "detect_leaks=0:quarantine_size_mb=64";
  command.environment["UBSAN_OPTIONS"] = "print_stacktrace=1";
  command.environment["PATH"] = prepend(default_python().parent_path(), "PATH");
  return command;
}

}  // namespace

CommandLine reference_command() { return with_libtorch("conformance-reference", {}); }

CommandLine worker_command(const Target& target, const Setup& setup) {
  const std::string& command = target.backend.command;
  switch (target.backend.launch) {
    case Launch::Native:
      if (target.is_sanitized()) return sanitized(command + "-sanitized", {});
      return with_libtorch(command, {target.backend.name});
    case Launch::Jax:
      return python_command(jax_python(setup),
                            {"-m", "conformance_worker.xla", installed_program(command), "xla"});
    case Launch::Python: return python_command(setup.python, {"-m", "conformance_worker"});
    case Launch::Shell: return confined("/bin/sh", {"-c", "exec " + command});
  }
  throw InternalError("not a way to launch a worker");
}

CommandLine capture_command(const Setup& setup) {
  return python_command(setup.python, {"-m", "conformance_worker.capture"});
}

CommandLine libfuzzer_command(const fs::path& corpus, std::uint64_t seed) {
  // The coordinator keeps the limits, and knows the input at a death. Seed 0 would mean any.
  return sanitized("conformance-fuzz-compiler",
                   {"--worker", corpus, fmt::format("-seed={}", (seed % 0x7FFFFFFF) + 1),
                    "-timeout=0", "-rss_limit_mb=0", "-max_len=4096", "-len_control=0",
                    "-exact_artifact_path=/dev/null", "-verbosity=0", "-print_funcs=0"});
}

CommandLine reproducer_command(const fs::path& script, const Target& target, const Setup& setup) {
  const Limits limits = case_limits(target, setup);
  const bool uses_jax = target.backend.launch == Launch::Jax;
  CommandLine command = target.backend.launch == Launch::Python
                            ? python_command(setup.python, {script})
                            : confined(uses_jax ? jax_python(setup) : default_python(), {script});
  command.environment["CONFORMANCE"] = installed_program("conformance");
  command.environment["CONFORMANCE_PYTHON"] = setup.python;
  command.environment["CONFORMANCE_TIMEOUT"] = std::to_string(limits.time.count());
  command.environment["CONFORMANCE_MEMORY"] = std::to_string(limits.memory) + "B";
  return command;
}

Limits case_limits(const Target& target, const Setup& setup) {
  const Seconds usual(target.backend.time_limit);
  return {setup.time_limit.value_or(usual) * target.time_share, setup.memory_limit};
}

Limits overhead_limits(const Setup& setup) {
  return {std::max(Seconds(300), setup.time_limit.value_or(Seconds{})),
          std::max(Setup{}.memory_limit, setup.memory_limit)};
}

}  // namespace conformance
