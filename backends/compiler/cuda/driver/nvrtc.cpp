#include "backends/compiler/cuda/driver/nvrtc.h"

#include <cstdlib>

#include <fmt/format.h>
#include <nvrtc.h>

#include "backends/compiler/cuda/shared_library.h"
#include "backends/compiler/errors.h"
#include "program/error.h"

namespace conformance::compiler::cuda {
namespace {

/// The one that was built with comes first, and then a toolkit's.
std::vector<std::string> candidates() {
  if (const char* chosen = std::getenv("CONFORMANCE_NVRTC")) return {chosen};
  std::vector<std::string> paths = toolkit_paths("libnvrtc.so", {13, 12});
  paths.emplace(paths.begin(), CONFORMANCE_NVRTC);
  return paths;
}

struct Nvrtc {
  SharedLibrary library{"NVRTC, the CUDA toolkit's compiler library,", candidates()};
  CONFORMANCE_IMPORT(nvrtcVersion);
  CONFORMANCE_IMPORT(nvrtcCreateProgram);
  CONFORMANCE_IMPORT(nvrtcCompileProgram);
  CONFORMANCE_IMPORT(nvrtcGetProgramLogSize);
  CONFORMANCE_IMPORT(nvrtcGetProgramLog);
  CONFORMANCE_IMPORT(nvrtcGetCUBINSize);
  CONFORMANCE_IMPORT(nvrtcGetCUBIN);
  CONFORMANCE_IMPORT(nvrtcDestroyProgram);
};

const Nvrtc& nvrtc() {
  // It stays loaded to the end, as its own exit handlers expect.
  static const Nvrtc* const loaded = new Nvrtc;
  return *loaded;
}

std::string read(nvrtcProgram program, auto get_size, auto get) {
  std::size_t size = 0;
  get_size(program, &size);
  std::string bytes(size, '\0');
  get(program, bytes.data());
  return bytes;
}

}  // namespace

std::string nvrtc_version() {
  int major = 0;
  int minor = 0;
  nvrtc().nvrtcVersion(&major, &minor);
  return fmt::format("{}.{}", major, minor);
}

std::string compile_to_cubin(const std::string& text, const std::string& architecture,
                             const std::vector<std::string>& more_options) {
  const Nvrtc& api = nvrtc();
  nvrtcProgram program = nullptr;
  api.nvrtcCreateProgram(&program, text.c_str(), "kernels.cu", 0, nullptr, nullptr);
  const std::string target = "--gpu-architecture=" + architecture;
  // Only `fma` is fused, as on the CPU: a backward recomputes values and compares them with saved
  // ones.
  std::vector options{target.c_str(), "--std=c++17", "--fmad=false", "--disable-warnings"};
  for (const std::string& option : more_options) options.push_back(option.c_str());
  const nvrtcResult result = api.nvrtcCompileProgram(program, options.size(), options.data());
  std::string output = result == NVRTC_SUCCESS
                           ? read(program, api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN)
                           : read(program, api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog);
  api.nvrtcDestroyProgram(&program);
  if (result == NVRTC_SUCCESS) return output;
  output.resize(std::min(output.size(), output.find('\0')));
  if (result != NVRTC_ERROR_COMPILATION) {
    throw EnvironmentError(
        fmt::format("NVRTC {} cannot compile for {}: {}", nvrtc_version(), architecture, output));
  }
  const std::string first_line = output.substr(0, output.find('\n'));
  throw TargetFailure{{"NvrtcError",
                       first_line.substr(std::min(first_line.find("error"), first_line.size())), "",
                       output}};
}

}  // namespace conformance::compiler::cuda
