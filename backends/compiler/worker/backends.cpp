#include "backends/compiler/worker/backends.h"

#include <boost/algorithm/string/split.hpp>
#include <fmt/format.h>

#include "backends/compiler/cuda/faults.h"
#include "backends/compiler/cuda_generator.h"
#include "backends/compiler/option_names.h"
#include "backends/compiler/worker/eager_fallback.h"
#include "backends/compiler/worker/parts.h"
#include "backends/compiler/worker/program_runner.h"
#include "backends/compiler/worker/xla.h"
#include "oracles/torch/draws.h"
#include "program/error.h"

namespace conformance::compiler {
namespace {

cuda::Options cuda_settings(const Switches& switches) {
  cuda::Options settings{.waits = true};
  if (const auto given = switches.find("split_from"); given != switches.end()) {
    settings.split_from = parse_count(*given, 1 << 30);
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
  if (!options.interpret) {
    declaration_.layers = layers();
    declaration_.answers = Request::Parts;
  }
  if (name == "cpu") {
    if (options.cpu.instructions) cpu::require_of_host(*options.cpu.instructions);
    declaration_.environment = {{"code generator", cpu_description()}};
    declaration_.options.assign(option_names.begin(), option_names.end());
    declaration_.time_limit = 20;
  } else if (name == "xla" || name == "iree") {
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
  declaration_.environment = device->environment();
  declaration_.options.assign(cuda_option_names.begin(), cuda_option_names.end());
  if (simulated) declaration_.reports.remark = "on a simulated GPU";
  base_ = on_device(base_, device, settings);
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

Outcome EmbeddedBackend::run_partly(const Program& program, const Extent& extent) {
  return run_program(program, within(options_for(program), extent), bridge::with_seed);
}

std::vector<Part> EmbeddedBackend::parts(const Program& /*program*/, const Extent& extent) {
  return parts_of(extent.layer);
}

}  // namespace conformance::compiler
