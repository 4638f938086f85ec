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
  command.environment["PYTHONPATH"] =
      fmt::format("{}:{}:{}", installed_data("scripts").string(), installed_data("site").string(),
                  prepend(installed_data("python"), "PYTHONPATH"));
  // The caller's folder may be a PyTorch checkout, which must not shadow the installation.
  command.environment["PYTHONSAFEPATH"] = "1";
  if (std::getenv("CONFORMANCE_CLANG") == nullptr) {
    command.environment["CONFORMANCE_CLANG"] = default_python().parent_path() / "clang++";
  }
  command.cache_variables.emplace_back("TORCHINDUCTOR_CACHE_DIR");
  return command;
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

fs::path python_for(const BackendSpec& backend, const Setup& setup) {
  if (backend.installation.empty() || setup.python != default_python()) return setup.python;
  const auto variable = [](const char* name, const fs::path& absent) {
    const char* value = std::getenv(name);
    return value && *value ? fs::path(value) : absent;
  };
  const fs::path caches = variable("XDG_CACHE_HOME", variable("HOME", "/") / ".cache");
  const fs::path installed =
      variable("CONFORMANCE_CACHE", caches / "conformance") / backend.installation / "bin/python";
  std::error_code ignored;
  return fs::exists(installed, ignored) ? installed : setup.python;
}

CommandLine reference_command() { return with_libtorch("conformance-reference", {}); }

CommandLine worker_command(const Target& target, const Setup& setup) {
  const BackendSpec& backend = target.backend;
  if (backend.runs_on_python()) {
    CommandLine command = python_command(python_for(backend, setup), {"-m", backend.module});
    if (backend.program.empty()) return in_fork(std::move(command), backend.name);
    command.arguments.insert(command.arguments.end(),
                             {installed_program(backend.program), backend.name});
    return command;
  }
  if (target.is_sanitized()) return sanitized(backend.program + "-sanitized", {});
  if (!backend.program.empty()) return with_libtorch(backend.program, {backend.name});
  return confined("/bin/sh", {"-c", "exec " + backend.shell_command});
}

CommandLine capture_command(const Setup& setup) {
  return python_command(setup.python, {"-m", "conformance_scripts"});
}

CommandLine libfuzzer_command(const fs::path& corpus, std::uint64_t seed) {
  // The coordinator keeps the limits, and knows the input at a death. Seed 0 would mean any.
  return sanitized("conformance-fuzz-compiler",
                   {"--worker", corpus, fmt::format("-seed={}", (seed % 0x7FFFFFFF) + 1),
                    "-timeout=0", "-rss_limit_mb=0", "-max_len=4096", "-len_control=0",
                    "-exact_artifact_path=/dev/null", "-verbosity=0", "-print_funcs=0"});
}

CommandLine reproducer_command(const fs::path& script, const Target& target, const Setup& setup,
                               const Limits& limits) {
  CommandLine command = python_command(python_for(target.backend, setup), {script});
  // A script never imports from the caller's folder, and a worker that it starts may be a Python
  // script that needs the modules beside it.
  command.environment.erase("PYTHONSAFEPATH");
  command.environment["CONFORMANCE"] = installed_program("conformance");
  command.environment["CONFORMANCE_PYTHON"] = setup.python;
  command.environment["CONFORMANCE_TIMEOUT"] = std::to_string(limits.time.count());
  command.environment["CONFORMANCE_MEMORY"] = std::to_string(limits.memory) + "B";
  return command;
}

CommandLine in_fork(CommandLine command, const std::string& backend,
                    const std::vector<std::string>& imports) {
  // With one seed, the workers and the runs of scripts can share their servers.
  const char* users_seed = std::getenv("PYTHONHASHSEED");
  const std::string& seed =
      command.environment.try_emplace("PYTHONHASHSEED", users_seed ? users_seed : "0")
          .first->second;
  // Each server is a fork of the one before.
  const auto add_server = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"-m", "conformance_worker.warm_server"});
    CommandLine server = python_command(command.program, std::move(arguments));
    server.environment["PYTHONHASHSEED"] = seed;
    server.server = command.server;
    command.server = std::make_shared<const CommandLine>(std::move(server));
  };
  add_server({});
  if (!backend.empty()) add_server({"--backend=" + backend});
  if (std::vector<std::string> arguments = imports; !arguments.empty()) {
    arguments.insert(arguments.begin(), "--import");
    add_server(std::move(arguments));
  }
  return command;
}

Limits case_limits(const Declaration& declaration, const Setup& setup) {
  return {setup.time_limit.value_or(Seconds(declaration.time_limit)), setup.memory_limit};
}

Limits overhead_limits(const Setup& setup) {
  return {std::max(Seconds(300), setup.time_limit.value_or(Seconds{})),
          std::max(Setup{}.memory_limit, setup.memory_limit)};
}

}  // namespace conformance
