#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "backends/registry.h"
#include "campaign/deadline.h"
#include "corpus/store/known.h"
#include "generators/generator.h"
#include "program/program.h"

namespace conformance {

/// A back end, with the user's options for it.
struct Target {
  BackendSpec backend;
  Switches options;
  /// The part of the time limit that a case gets.
  double time_share = 1;
};

/// Deals `[BACKEND:]KEY=VALUE` options to the back ends that know them. Throws UserError.
std::vector<Target> resolve_targets(const std::vector<std::string>& backends,
                                    const std::vector<std::string>& options);

/// The Python that was built with, whose PyTorch is the reference's release.
std::filesystem::path default_python();

/// The absolute path of a Python given by path or by name. Throws UserError.
std::filesystem::path resolve_python(const std::string& python);

/// What a run tests, and how.
struct Setup {
  std::vector<Target> targets;
  std::filesystem::path python = default_python();
  GeneratorSettings generator;
  KnownBugs known;
  int jobs = 1;
  /// For one case on one back end. Without it, each kind of back end has its own.
  std::optional<Seconds> time_limit;
  /// Resident, for a worker and its children.
  std::int64_t memory_limit = std::int64_t{4} << 30;
};

}  // namespace conformance
