#include "backends/compiler/cuda/simulator/host_code.h"

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>

#include <boost/scope/defer.hpp>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backends/compiler/cuda/text.h"
#include "backends/compiler/errors.h"
#include "program/error.h"
#include "program/files.h"

namespace conformance::compiler::cuda {
namespace {

namespace fs = std::filesystem;

/// The compiler that built this program if it is here, and otherwise the machine's own.
std::vector<std::string> compiler_command() {
  if (access(CONFORMANCE_CXX, X_OK) == 0) return {CONFORMANCE_CXX, "-fuse-ld=lld"};
  const char* chosen = std::getenv("CXX");
  return {chosen ? chosen : "c++"};
}

/// Returns what it has said, if it fails.
std::optional<std::string> run(std::vector<std::string> words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  // In memory, so that it can tell of a full disk.
  const int log = memfd_create("log", MFD_CLOEXEC);
  const boost::scope::defer_guard closing([log] { close(log); });
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, log, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, pointers[0], &files, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    throw EnvironmentError(
        fmt::format("the simulator needs a C++ compiler, and cannot start {}; set CXX", words[0]));
  int status = -1;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (status == 0) return std::nullopt;
  if (WIFSIGNALED(status)) throw TargetFailure{{"signal", strsignal(WTERMSIG(status))}};
  return read_file(fmt::format("/proc/self/fd/{}", log));
}

struct TemporaryFolder {
  TemporaryFolder() {
    std::string name = fs::temp_directory_path() / "kernels-XXXXXX";
    if (mkdtemp(name.data()) == nullptr)
      throw EnvironmentError(fmt::format("cannot make {}: {}", name, std::strerror(errno)));
    path = name;
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

}  // namespace

SharedLibrary compile_for_host(const Source& source) {
  const TemporaryFolder folder;
  std::string text = fmt::format("{}#line 1 \"kernels.cu\"\n{}", shim_text, source.text);
  for (const std::string& name : source.kernels) text += fmt::format("ENTRY({})\n", name);
  write_file(folder.path / "kernels.cpp", text);

  const fs::path library = folder.path / "kernels.so";
  std::vector<std::string> command = compiler_command();
  // Without -Bsymbolic, kernels could share `static` arrays and inline functions with older ones.
  command.insert(command.end(), {"-std=c++17", "-O0", "-w", "-ffp-contract=off", "-fno-exceptions",
                                 "-fPIC", "-shared", "-nostdlib", "-Wl,-Bsymbolic",
                                 folder.path / "kernels.cpp", "-o", library, "-lm"});
  if (const std::optional<std::string> log = run(command)) {
    const std::string first_error = log->substr(std::min(log->find("error"), log->size()));
    throw TargetFailure{
        {"CompileError", first_error.substr(0, first_error.find('\n')), "", log->substr(0, 4000)}};
  }
  return {"the simulated kernels", {library}};
}

}  // namespace conformance::compiler::cuda
