#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <random>
#include <sstream>

#include <fmt/format.h>

#include "backends/compiler/compiler.h"
#include "backends/compiler/cuda_generator.h"
#include "bundle/runner/runner.h"
#include "program/files.h"
#include "program/json/case.h"

namespace conformance::bundle {
namespace {

namespace cuda = compiler::cuda;
using compiler::Array;

/// On the first axis. This makes each large tensor 256 MB, several times any GPU's L2 cache.
constexpr double gpu_scale = 16;
constexpr double simulator_scale = 1.0 / 1024;

/// Of back-to-back runs, as a GPU is used, so that a launch's latency is hidden.
double least_milliseconds(const Job& job, cuda::Device& device,
                          const std::function<void()>& action) {
  const int repeats = job.is_simulated() ? 1 : 10;
  double least = INFINITY;
  for (int round = 0; round < (job.is_simulated() ? 1 : 5); ++round) {
    device.wait();
    const auto began = std::chrono::steady_clock::now();
    for (int run = 0; run < repeats; ++run) action();
    device.wait();
    least = std::min(
        least, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began)
                       .count() /
                   repeats);
  }
  return least;
}

std::vector<Array> random_arrays(const Program& program, double scale) {
  std::vector<Array> arrays;
  std::minstd_rand random;
  for (const Tensor& tensor : program.tensors) {
    Shape sizes = tensor.sizes;
    if (sizes[0] == program.tensors[0].sizes[0]) sizes[0] = std::ceil(sizes[0] * scale);
    Array& array =
        arrays.emplace_back(compiler::allocate(tensor.dtype, sizes, contiguous_strides(sizes)));
    array.requires_grad = tensor.requires_grad;
    std::generate_n(reinterpret_cast<float*>(array.mutable_data()),
                    array.memory->size() / sizeof(float),
                    [&] { return (random() * 0x1p-29F) - 2; });
  }
  return arrays;
}

struct Times {
  double ours = 0;
  double copy = 0;
};

/// The first call compiles, and brings the inputs to the device.
Times time_workload(const Job& job, const std::shared_ptr<cuda::Device>& device,
                    const Program& program, double scale) {
  const std::vector<Array> arrays = random_arrays(program, scale);
  const Function& function = program.functions.front();
  const bool has_backward = program.steps.size() > 1;
  compiler::Bindings bindings;
  std::size_t read = 0;
  for (std::size_t index = 0; index < function.parameters.size(); ++index) {
    bindings[function.parameters[index]] = &arrays[index];
    read += arrays[index].memory->size();
  }
  compiler::CompiledFunction compiled(function, compiler::on_device(without_cpu(), device));
  const auto call = [&] {
    const compiler::CallResult result = compiled(bindings);
    if (has_backward) result.backward({&arrays.back()});
  };
  call();

  const std::size_t written = arrays.back().memory->size();
  const std::size_t half = (has_backward ? (3 * read) + (2 * written) : read + written) / 2;
  const cuda::Device::Allocation from = device->allocate(half);
  const cuda::Device::Allocation to = device->allocate(half);
  return {least_milliseconds(job, *device, call),
          least_milliseconds(job, *device, [&] { device->copy(*to, *from, half); })};
}

/// Eager's and Inductor's times by workload. There are none without PyTorch.
std::map<std::string, std::pair<double, double>> time_peers(const Job& job, double scale) {
  std::map<std::string, std::pair<double, double>> times;
  setenv("CONFORMANCE_PEERS", (job.bundle / "workloads/peers.py").c_str(), 1);
  const std::string command =
      fmt::format(R"("${{PYTHON:-python3}}" -B "$CONFORMANCE_PEERS" {})", scale);
  std::FILE* output = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  for (std::array<char, 256> line{}; output && std::fgets(line.data(), line.size(), output);) {
    std::string name;
    double eager = 0;
    // A stream reads no `inf`.
    std::string inductor;
    if (std::istringstream(line.data()) >> name >> eager >> inductor)
      times[name] = {eager, std::stod(inductor)};
  }
  if (output) pclose(output);
  return times;
}

}  // namespace

int time_workloads(const Job& job) {
  const std::shared_ptr<cuda::Device> device = job.open_device();
  for (const auto& [name, value] : device->environment()) fmt::print("{}: {}\n", name, value);
  const double scale = job.is_simulated() ? simulator_scale : gpu_scale;
  const auto peers = job.is_simulated() ? decltype(time_peers(job, 0)){} : time_peers(job, scale);
  if (job.is_simulated())
    fmt::print("These simulated times, on small tensors, say nothing of a GPU.\n");

  fmt::print("{:24}{:>10}{:>10}{:>10}{:>10}{:>10}\n", "milliseconds", "ours", "copy", "eager",
             "inductor", "speed-up");
  double log_sum = 0;
  int complex_count = 0;
  const JsonNode workloads = JsonNode::parse(read_file(job.bundle / "workloads/cases.json"));
  for (const JsonNode& workload : workloads.items()) {
    const std::string& name = workload["name"].string();
    const Times times = time_workload(job, device, read_program(workload["case"]), scale);
    fmt::print("{:24}{:10.3f}{:10.3f}", name, times.ours, times.copy);
    if (peers.contains(name)) {
      const auto [eager, inductor] = peers.at(name);
      const double gain = std::min(eager, inductor) / times.ours;
      fmt::print("{:>10.3f}{:>10.3f}{:>10.2f}", eager, inductor, gain);
      log_sum += workload.flag("is_complex") ? std::log(gain) : 0;
      complex_count += workload.flag("is_complex") ? 1 : 0;
    }
    fmt::print("\n");
    std::fflush(stdout);
  }
  if (complex_count > 0)
    fmt::print("complex: {:.2f} times as fast, by the geometric mean of {}\n",
               std::exp(log_sum / complex_count), complex_count);
  return 0;
}

}  // namespace conformance::bundle
