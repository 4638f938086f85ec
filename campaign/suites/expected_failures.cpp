#include "campaign/suites/expected_failures.h"

#include <algorithm>
#include <sstream>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <fnmatch.h>

#include "backends/registry.h"
#include "program/error.h"
#include "program/files.h"

namespace conformance {

ExpectedFailures ExpectedFailures::load(const std::filesystem::path& path) {
  ExpectedFailures expected;
  std::istringstream lines(read_file(path));
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    line = boost::trim_copy(line.substr(0, line.find('#')));
    if (line.empty()) continue;
    const std::size_t pattern = line.find_last_of(" \t") + 1;
    Entry entry{boost::trim_copy(line.substr(0, pattern)), line.substr(pattern)};
    try {
      if (!entry.backend.empty()) find_backend(entry.backend);
    } catch (const UserError& error) {
      throw UserError(fmt::format("{}:{}: {}", path.string(), number, error.what()));
    }
    expected.entries_.push_back(std::move(entry));
  }
  return expected;
}

bool ExpectedFailures::contains(const std::string& backend, const std::string& name) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    return (entry.backend.empty() || entry.backend == backend) &&
           fnmatch(entry.pattern.c_str(), name.c_str(), 0) == 0;
  });
}

}  // namespace conformance
