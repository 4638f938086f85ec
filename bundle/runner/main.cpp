// A bundle's `run`. It needs only the NVIDIA driver and NVRTC.

#include <fmt/format.h>

#include "backends/compiler/cuda/faults.h"
#include "backends/compiler/errors.h"
#include "bundle/runner/runner.h"
#include "program/error.h"
#include "program/installation.h"

namespace conformance::bundle {
namespace {

constexpr const char* usage =
    R"(usage: run [--bench] [--backend cuda|cuda-sim] [--out DIR] [--kernel-fault NAME]
Judges the bundle's cases, and writes results that `conformance merge` and `report` take.
  --bench         time the workloads instead, beside PyTorch if python3 has it
  --backend       cuda-sim simulates the GPU, and needs a C++ compiler
  --out DIR       for the results; by default the folder `results` in the bundle
  --kernel-fault  plant a bug in the kernels, to see it caught
Exit status: 0 all passed, 1 failures, 2 bad usage, 3 cannot run here.)";

int run(const std::vector<std::string>& words) {
  Job job{.bundle = installed_program("")};
  std::string out = job.bundle / "results";
  bool bench = false;
  const std::map<std::string, std::string*> values = {
      {"--backend", &job.backend}, {"--out", &out}, {"--kernel-fault", &job.kernel_fault}};
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--help" || *word == "-h") {
      fmt::print("{}\n", usage);
      return 0;
    }
    if (*word == "--bench") {
      bench = true;
    } else if (std::string* value = values.contains(*word) ? values.at(*word) : nullptr;
               value && word + 1 != words.end()) {
      *value = *++word;
    } else {
      throw UserError(fmt::format("cannot take '{}' here\n{}", *word, usage));
    }
  }
  if (job.backend != "cuda" && !job.is_simulated())
    throw UserError(fmt::format("--backend takes cuda or cuda-sim, not '{}'", job.backend));
  if (!job.kernel_fault.empty()) compiler::cuda::kernel_fault_named(job.kernel_fault);
  job.out = out;
  return bench ? time_workloads(job) : judge_cases(job);
}

}  // namespace
}  // namespace conformance::bundle

int main(int count, char** words) {
  const auto fail = [](std::string_view cause, int status) {
    fmt::print(stderr, "run: {}\n", cause);
    return status;
  };
  try {
    return conformance::bundle::run({words + 1, words + count});
  } catch (const conformance::UserError& error) {
    return fail(error.what(), 2);
  } catch (const conformance::compiler::TargetFailure& error) {
    return fail(error.failure.message + '\n' + error.failure.trace, 1);
  } catch (const std::exception& error) {
    return fail(error.what(), 3);
  }
}
