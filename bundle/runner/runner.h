#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "backends/compiler/cuda/device.h"
#include "backends/compiler/options.h"

namespace conformance::bundle {

struct Job {
  std::filesystem::path bundle;
  std::filesystem::path out;
  std::string backend = "cuda";
  std::string kernel_fault;

  bool is_simulated() const { return backend == "cuda-sim"; }
  std::shared_ptr<compiler::cuda::Device> open_device() const {
    auto device = is_simulated() ? compiler::cuda::open_simulator() : compiler::cuda::open_gpu();
    compiler::cuda::check_toolchain(*device);
    return device;
  }
};

/// The usual code generator would link LLVM into the runner.
inline compiler::Options without_cpu() { return {.code_generator = nullptr}; }

/// Each returns the exit status.
int judge_cases(const Job& job);
int time_workloads(const Job& job);

}  // namespace conformance::bundle
