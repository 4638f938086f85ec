#include "campaign/default_targets.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include "campaign/tester.h"
#include "program/error.h"

namespace conformance {
namespace {

/// `CUDA_ERROR_NO_DEVICE`.
constexpr int no_device = 100;

/// Jobs and reproducers are processes that run side by side, which a GPU in exclusive mode refuses.
std::optional<std::string> obstacle_to(const Target& target, const Setup& setup) {
  Scratch scratch;
  Tester first(setup, scratch);
  Tester second(setup, scratch);
  const char* circumstance = "";
  try {
    first.environment(target);
    circumstance = "with one worker running, ";
    second.environment(target);
  } catch (const EnvironmentError& error) {
    return circumstance + std::string(error.what());
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> default_backends() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  auto* const start =
      reinterpret_cast<int (*)(unsigned)>(driver ? dlsym(driver, "cuInit") : nullptr);
  if (start != nullptr && start(0) != no_device) return {"cpu", "cuda"};
  return {"cpu"};
}

std::vector<std::string> drop_unusable_targets(Setup& setup) {
  std::vector<Target> usable;
  std::vector<std::string> reasons;
  for (const Target& target : setup.targets) {
    const auto obstacle = target.backend.optional ? obstacle_to(target, setup) : std::nullopt;
    if (obstacle) {
      reasons.push_back(fmt::format("going on without {}: {}", target.backend.name, *obstacle));
    } else {
      usable.push_back(target);
    }
  }
  setup.targets = std::move(usable);
  return reasons;
}

}  // namespace conformance
