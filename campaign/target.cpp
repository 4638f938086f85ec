#include "campaign/target.h"

#include <algorithm>
#include <set>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "campaign/workers/process.h"
#include "program/error.h"
#include "program/installation.h"

namespace conformance {
namespace {

void deal_option(const std::string& option, std::vector<Target>& targets) {
  const std::size_t equals = option.find('=');
  if (equals == option.npos || equals == 0) {
    throw UserError(fmt::format("--option {}: expected [BACKEND:]KEY=VALUE", option));
  }
  const std::size_t colon = option.rfind(':', equals);
  const bool addressed = colon != option.npos;
  const std::string key =
      boost::trim_copy(option.substr(0, equals).substr(addressed ? colon + 1 : 0));
  std::set<std::string_view> known_keys;
  bool has_audience = false;
  bool taken = false;
  for (Target& target : targets) {
    if (addressed && target.backend.name != backend_name(option.substr(0, colon))) continue;
    has_audience = true;
    known_keys.insert(target.backend.option_names.begin(), target.backend.option_names.end());
    if (!target.backend.knows_option(key)) continue;
    target.options[key] = target.backend.option_value(key, option.substr(equals + 1));
    taken = true;
  }
  if (!has_audience) {
    throw UserError(fmt::format("--option {}: '{}' is not among the back ends under test", option,
                                option.substr(0, colon)));
  }
  if (!taken) {
    throw UserError(fmt::format("--option {}: no back end under test knows '{}'; they know {}",
                                option, key, fmt::join(known_keys, ", ")));
  }
}

}  // namespace

std::vector<Target> resolve_targets(const std::vector<std::string>& backends,
                                    const std::vector<std::string>& options) {
  std::vector<Target> targets;
  for (const std::string& name : backends) {
    const auto is_it = [&](const Target& target) { return target.backend.name == name; };
    if (std::ranges::none_of(targets, is_it)) targets.push_back({find_backend(name)});
  }
  for (const std::string& option : options) deal_option(option, targets);
  return targets;
}

std::filesystem::path default_python() { return installed_program(CONFORMANCE_PYTHON); }

std::filesystem::path resolve_python(const std::string& python) {
  // Links are not followed: a virtual environment is known by the path of its own Python.
  if (const auto path = find_program(python)) return std::filesystem::absolute(*path);
  throw UserError(fmt::format("--python '{}': there is no such program", python));
}

}  // namespace conformance
