#include "campaign/suites/expected_failures.h"

#include <algorithm>
#include <sstream>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>
#include <fnmatch.h>

#include "backends/registry.h"
#include "program/error.h"
#include "program/files.h"

namespace conformance {

ExpectedFailures::Entry ExpectedFailures::read_entry(const std::string& line) {
  constexpr const char* blanks = " \t";
  // Spaces belong to a command if there is one, and otherwise to the name of a case.
  const bool has_command = backend_name(line).starts_with("exec:");
  std::size_t gap = has_command ? line.find_last_of(blanks) : line.find_first_of(blanks);
  while (gap != line.npos && line[gap - 1] == ',') {
    gap = line.find_first_of(blanks, line.find_first_not_of(blanks, gap));
  }
  if (gap == line.npos) return {{}, line};
  Entry entry{split_backends({line.substr(0, gap)}), boost::trim_copy(line.substr(gap))};
  for (const std::string& backend : entry.backends) find_backend(backend);
  return entry;
}

ExpectedFailures ExpectedFailures::load(const std::filesystem::path& path) {
  std::string text = boost::replace_all_copy(read_file(path), "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  // A list that is copied from a web page has no-break spaces.
  boost::replace_all(text, "\u00A0", " ");
  ExpectedFailures expected;
  std::istringstream lines(text);
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    line = boost::trim_copy(line.substr(0, line.find('#')));
    if (line.empty()) continue;
    try {
      expected.entries_.push_back(read_entry(line));
    } catch (const UserError& error) {
      throw UserError(fmt::format("{}:{}: {}", path.string(), number, error.what()));
    }
  }
  return expected;
}

bool ExpectedFailures::contains(const std::string& backend, const std::string& name) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    return (entry.backends.empty() || std::ranges::count(entry.backends, backend) > 0) &&
           (entry.pattern == name || fnmatch(entry.pattern.c_str(), name.c_str(), 0) == 0);
  });
}

}  // namespace conformance
