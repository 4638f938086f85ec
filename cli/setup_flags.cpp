#include "cli/setup_flags.h"

#include <algorithm>
#include <random>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>
#include <sched.h>

#include "campaign/default_targets.h"
#include "campaign/options.h"
#include "cli/slurm.h"
#include "program/error.h"
#include "program/installation.h"
#include "program/names.h"

namespace conformance {
namespace {

constexpr std::int64_t max_jobs = 1024;

/// The cores that this process may use, which under a cluster's scheduler are not all there are.
std::int64_t default_jobs() {
  cpu_set_t cores;
  const int bound = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  return std::clamp<std::int64_t>(slurm_cores().value_or(bound), 1, max_jobs);
}

/// A campaign goes on only under the same settings, so each name gets its one spelling.
void respell(GeneratorSettings& settings) {
  for (auto* names : {&settings.operators, &settings.excluded_operators}) {
    for (std::string& name : *names) name = operator_name(name);
  }
  for (auto* names : {&settings.dtypes, &settings.excluded_dtypes}) {
    for (std::string& name : *names) {
      if (!name.starts_with('@')) name = name_of(dtype_named(name));
    }
  }
}

}  // namespace

void SetupFlags::declare_targets(Arguments& arguments) {
  has_targets_ = true;
  arguments.repeated("--backend A[,B...]",
                     "cpu (the default, with cuda where there is a GPU), cuda, cuda-sim, inductor, "
                     "triton-sim, aot_eager, export, aoti, onnx, tensorrt-passes, tensorrt, "
                     "openvino, tvm, executorch, iree, xla, variant, dynamo:NAME, "
                     "dynamo:MODULE:FUNCTION or exec:COMMAND",
                     backends_);
  arguments.option("--python PATH", "The Python whose PyTorch is under test", python_);
  arguments.default_from("--python", "CONFORMANCE_PYTHON");
  arguments.repeated("--option [BACKEND:]KEY=VALUE", "Set a switch on the back ends that know it",
                     options_);
  declare_known(arguments);
  declare_limits(arguments);
}

void SetupFlags::declare_known(Arguments& arguments) {
  known_ = installed_data("known.json");
  arguments.option("--known FILE|none", "Replace the shipped list of known bugs", known_);
  arguments.repeated("--also-known FILE", "Add to the list of known bugs", also_known_);
}

void SetupFlags::declare_limits(Arguments& arguments) {
  arguments.option("--timeout TIME",
                   "Time limit for one case (20s for cpu, else 2m; a script has longer)",
                   [this](const std::string& text) { setup_.time_limit = parse_duration(text); });
  arguments.option("--memory SIZE", "Limit on a worker's resident memory (4G)",
                   [this](const std::string& text) { setup_.memory_limit = parse_size(text); });
  arguments.option("--cache-limit SIZE", "Limit on the workers' caches and temporary files (2G)",
                   [this](const std::string& text) { setup_.scratch_limit = parse_size(text); });
  arguments.default_from("--timeout", "CONFORMANCE_TIMEOUT");
  arguments.default_from("--memory", "CONFORMANCE_MEMORY");
}

void SetupFlags::declare_generator(Arguments& arguments) {
  GeneratorSettings& settings = setup_.generator;
  arguments.option("--profile P", "A shipped profile's name, or a profile file", settings.profile);
  arguments.list("--ops A[,B...]", "Generate only these operators", settings.operators);
  arguments.list("--exclude-ops A[,B...]", "Never generate these operators",
                 settings.excluded_operators);
  arguments.list("--dtypes A[,B...]", "Draw data only in these dtypes", settings.dtypes);
  arguments.list("--exclude-dtypes A[,B...]", "Never generate these dtypes",
                 settings.excluded_dtypes);
}

void SetupFlags::declare_jobs(Arguments& arguments) {
  arguments.option("--jobs N",
                   "Cases to work on at once (one for each core, or SLURM_CPUS_PER_TASK)",
                   [this](const std::string& text) {
                     jobs_ = parse_positive(text);
                     if (jobs_ > max_jobs) throw UserError("at most " + std::to_string(max_jobs));
                   });
}

void SetupFlags::default_to(const std::string& backend) {
  if (backends_.empty()) backends_ = {backend};
}

Setup SetupFlags::resolve() const {
  Setup setup = setup_;
  setup.jobs = jobs_ ? *jobs_ : default_jobs();
  respell(setup.generator);
  setup.targets = targets_named(has_targets_ && backends_.empty() ? default_backends()
                                                                  : split_backends(backends_));
  if (!python_.empty()) setup.python = resolve_python(python_);
  deal_options(options_, setup);
  if (!known_.empty() && !boost::iequals(known_, "none")) setup.known.load(known_);
  for (const std::string& file : also_known_) setup.known.load(file);
  if (backends_.empty()) {
    for (const std::string& why : drop_unusable_targets(setup))
      fmt::print(stderr, "note: {}\n", why);
  }
  return setup;
}

std::uint64_t fresh_seed() { return std::random_device{}(); }

}  // namespace conformance
