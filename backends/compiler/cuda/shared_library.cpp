#include "backends/compiler/cuda/shared_library.h"

#include <cstdlib>

#include <dlfcn.h>
#include <fmt/format.h>

#include "program/error.h"

namespace conformance::compiler::cuda {

SharedLibrary::SharedLibrary(const std::string& what, const std::vector<std::string>& paths)
    : what_(what) {
  std::string first_error;
  for (const std::string& path : paths) {
    if (void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
      handle_.reset(handle, dlclose);
      return;
    }
    if (first_error.empty()) first_error = dlerror();
  }
  throw EnvironmentError(fmt::format("{} is missing: {}", what, first_error));
}

void* SharedLibrary::address_of(const std::string& name) const {
  void* address = dlsym(handle_.get(), name.c_str());
  if (address == nullptr)
    throw EnvironmentError(fmt::format("{} is too old: it lacks {}", what_, name));
  return address;
}

std::vector<std::string> toolkit_paths(const std::string& name, const std::vector<int>& versions) {
  const char* home = std::getenv("CUDA_HOME");
  std::vector<std::string> paths;
  for (const std::string& path :
       {name, fmt::format("{}/lib64/{}", home ? home : "/usr/local/cuda", name)}) {
    for (const int version : versions) paths.push_back(fmt::format("{}.{}", path, version));
    paths.push_back(path);
  }
  return paths;
}

}  // namespace conformance::compiler::cuda
