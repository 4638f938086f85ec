#include "campaign/options.h"

#include <algorithm>
#include <set>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include "campaign/workers/backend_link.h"
#include "program/error.h"

namespace conformance {
namespace {

struct Option {
  /// Empty if it is for all that know it.
  std::string backend;
  std::string key;
  std::string value;

  bool is_for(const Target& target) const {
    return backend.empty() || backend == target.backend.name;
  }
};

Option parse_option(const std::string& text, const std::vector<Target>& targets) {
  const std::size_t equals = text.find('=');
  if (equals == text.npos || equals == 0) {
    throw UserError(fmt::format("--option {}: expected [BACKEND:]KEY=VALUE", text));
  }
  const std::size_t colon = text.rfind(':', equals);
  const bool addressed = colon != text.npos;
  Option option{addressed ? backend_name(text.substr(0, colon)) : "",
                boost::trim_copy(text.substr(0, equals).substr(addressed ? colon + 1 : 0)),
                text.substr(equals + 1)};
  if (std::ranges::none_of(targets, [&](const Target& target) { return option.is_for(target); })) {
    throw UserError(fmt::format("--option {}: '{}' is not among the back ends under test", text,
                                text.substr(0, colon)));
  }
  return option;
}

bool knows(const std::vector<std::string>& patterns, const std::string& key) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), key.c_str(), 0) == 0;
  });
}

void expect_known(const std::vector<std::string>& patterns, const std::string& key,
                  const std::string& value) {
  if (knows(patterns, key)) return;
  throw UserError(fmt::format("--option {}={}: no back end under test knows '{}'; they know {}",
                              key, value, key,
                              fmt::join(std::set(patterns.begin(), patterns.end()), ", ")));
}

void offer(const Option& option, Target& target) {
  target.options[option.key] = target.backend.option_value(option.key, option.value);
}

/// One that cannot start keeps all that it was offered, and says why when it is needed.
std::vector<std::string> known_keys(const Target& target, const Setup& setup) {
  Scratch scratch;
  try {
    return BackendLink(target, setup, scratch).declaration({}).options;
  } catch (const EnvironmentError&) {
    return Declaration{}.options;
  }
}

}  // namespace

void deal_options(const std::vector<std::string>& options, Setup& setup) {
  std::vector<Option> parsed;
  parsed.reserve(options.size());
  for (const std::string& text : options) parsed.push_back(parse_option(text, setup.targets));
  const auto is_for_all = [](const Option& option) { return option.backend.empty(); };
  const bool must_ask = setup.targets.size() > 1 && std::ranges::any_of(parsed, is_for_all);

  std::vector<std::string> known_to_any;
  for (Target& target : setup.targets) {
    for (const Option& option : parsed) {
      if (option.is_for(target)) offer(option, target);
    }
    if (!must_ask) continue;
    const std::vector<std::string> known = known_keys(target, setup);
    known_to_any.insert(known_to_any.end(), known.begin(), known.end());
    for (const Option& option : parsed) {
      if (!option.is_for(target) || knows(known, option.key)) continue;
      if (!is_for_all(option)) expect_known(known, option.key, option.value);
      target.options.erase(option.key);
    }
  }
  if (!must_ask) return;
  for (const Option& option : parsed) expect_known(known_to_any, option.key, option.value);
}

void expect_known_options(const Switches& options, const Declaration& declaration) {
  for (const auto& [key, value] : options) expect_known(declaration.options, key, value);
}

}  // namespace conformance
