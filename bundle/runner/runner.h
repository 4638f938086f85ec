#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "backends/compiler/cuda/device.h"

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

/// Each returns the exit status.
int judge_cases(const Job& job);
int time_workloads(const Job& job);

}  // namespace conformance::bundle
