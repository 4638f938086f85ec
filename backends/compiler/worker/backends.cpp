#include "backends/compiler/worker/backends.h"

#include <charconv>

#include <boost/algorithm/string/split.hpp>
#include <fmt/format.h>

#include "backends/compiler/cuda/faults.h"
#include "backends/compiler/cuda_generator.h"
#include "backends/compiler/worker/eager_fallback.h"
#include "backends/compiler/worker/program_runner.h"
#include "backends/compiler/worker/xla.h"
#include "oracles/torch/draws.h"
#include "program/error.h"

namespace conformance::compiler {
namespace {

cuda::Options cuda_settings(const Switches& switches) {
  cuda::Options settings;
  if (const auto given = switches.find("split_from"); given != switches.end()) {
    const std::string& text = given->second;
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), settings.split_from);
    if (error != std::errc{} || *end != '\0' || settings.split_from < 1 ||
        settings.split_from > 1 << 30) {
      throw UserError(
          fmt::format("option split_from takes a whole number above 0, not '{}'", text));
    }
  }
  if (const auto given = switches.find("kernel_fault");
      given != switches.end() && given->second != "none") {
    settings.fault = cuda::kernel_fault_named(given->second).name;
  }
  return settings;
}

}  // namespace

EmbeddedBackend::EmbeddedBackend(std::string_view name, Switches switches)
    : switches_(std::move(switches)), base_{.fallback = run_on_libtorch} {
  // A bad value is the user's error, and is reported before any case runs.
  const Options options = options_for({});
  if (name == "cpu") {
    if (options.cpu.instructions) cpu::require_of_host(*options.cpu.instructions);
    environment_ = {{"code generator", cpu_description()}};
  } else if (name == "xla") {
    run_on_peer(base_);
  } else if (name == "cuda" || name == "cuda-sim") {
    open_device(name == "cuda-sim");
  } else {
    throw UserError(fmt::format("the embedded compiler has no back end '{}'", name));
  }
}

void EmbeddedBackend::open_device(bool simulated) {
  const cuda::Options settings = cuda_settings(switches_);
  std::vector<std::string> architectures;
  if (switches_.contains("nvrtc")) {
    boost::split(architectures, switches_.at("nvrtc"), [](char letter) { return letter == ','; });
  }
  const std::shared_ptr<cuda::Device> device =
      simulated ? cuda::open_simulator(architectures) : cuda::open_gpu();
  environment_ = device->environment();
  base_.code_generator = generator_for(device, settings);
  cuda::check_toolchain(*device);
}

Options EmbeddedBackend::options_for(const Program& program) const {
  Switches switches = switches_;
  switches.insert(program.options.switches.begin(), program.options.switches.end());
  return apply_switches(base_, switches);
}

Outcome EmbeddedBackend::run(const Program& program) {
  return run_program(program, options_for(program), bridge::with_seed);
}

}  // namespace conformance::compiler
