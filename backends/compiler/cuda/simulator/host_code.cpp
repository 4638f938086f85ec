#include "backends/compiler/cuda/simulator/host_code.h"

#include <cstdlib>
#include <filesystem>

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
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

/// Returns whether it succeeded.
bool run(std::vector<std::string> words, const fs::path& log) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  const int error = posix_spawnp(&child, pointers[0], &files, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    throw EnvironmentError(
        fmt::format("the simulator needs a C++ compiler, and cannot start {}; set CXX", words[0]));
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

struct TemporaryFolder {
  TemporaryFolder() {
    std::string name = fs::temp_directory_path() / "kernels-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw EnvironmentError("cannot make " + name);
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
  if (!run(command, folder.path / "log")) {
    const std::string log = read_file(folder.path / "log");
    const std::string first_error = log.substr(std::min(log.find("error"), log.size()));
    throw TargetFailure{
        {"CompileError", first_error.substr(0, first_error.find('\n')), "", log.substr(0, 4000)}};
  }
  return {"the simulated kernels", {library}};
}

}  // namespace conformance::compiler::cuda
