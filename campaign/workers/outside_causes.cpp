#include "campaign/workers/outside_causes.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include <fmt/format.h>

#include "program/error.h"

namespace conformance {
namespace {

/// People, schedulers and the kernel send these to stop a process. No fault of its own raises one.
constexpr std::array stopping_signals{SIGKILL, SIGTERM, SIGINT, SIGHUP};

/// As the driver, PyTorch's allocator and the CUDA runtime say it.
constexpr std::array full_gpu_phrases{"CUDA_ERROR_OUT_OF_MEMORY", "CUDA out of memory",
                                      "CUDA error: out of memory"};

bool mentions(const Failure& failure, std::string_view phrase) {
  return failure.message.find(phrase) != std::string::npos ||
         failure.trace.find(phrase) != std::string::npos;
}

bool tells_of_signal(const Failure& failure, int signal) {
  const std::string name = strsignal(signal);
  // How GCC, its linker's driver and Clang report the death of a program that they have started.
  return (failure.type == "signal" && failure.message == name) ||
         mentions(failure, name + " signal terminated program") ||
         mentions(failure, fmt::format("terminated with signal {} [", signal)) ||
         mentions(failure, "unable to execute command: " + name);
}

}  // namespace

bool may_come_from_outside(const Judgement& judgement) {
  if (!judgement.failure) return false;
  const Failure& failure = *judgement.failure;
  return std::ranges::any_of(stopping_signals,
                             [&](int signal) { return tells_of_signal(failure, signal); }) ||
         std::ranges::any_of(full_gpu_phrases,
                             [&](const char* phrase) { return mentions(failure, phrase); });
}

void expect_disk_space(const Judgement& judgement) {
  for (const int error : {ENOSPC, EDQUOT}) {
    if (judgement.failure && mentions(*judgement.failure, std::strerror(error))) {
      throw EnvironmentError(
          fmt::format("a worker cannot write to TMPDIR: {}", std::strerror(error)));
    }
  }
}

}  // namespace conformance
