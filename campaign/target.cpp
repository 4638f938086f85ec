#include "campaign/target.h"

#include <algorithm>

#include <fmt/format.h>

#include "campaign/workers/process.h"
#include "program/error.h"
#include "program/installation.h"

namespace conformance {

std::vector<Target> targets_named(const std::vector<std::string>& backends) {
  std::vector<Target> targets;
  for (const std::string& name : backends) {
    const auto is_it = [&](const Target& target) { return target.backend.name == name; };
    if (std::ranges::none_of(targets, is_it)) targets.push_back({find_backend(name)});
  }
  return targets;
}

std::filesystem::path default_python() { return installed_program(CONFORMANCE_PYTHON); }

std::filesystem::path resolve_python(const std::string& python) {
  // Links are not followed: a virtual environment is known by the path of its own Python.
  if (const auto path = find_program(python)) return std::filesystem::absolute(*path);
  throw UserError(fmt::format("--python '{}': there is no such program", python));
}

}  // namespace conformance
