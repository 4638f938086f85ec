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
namespace {

constexpr std::string_view wildcards = "*?[\\";
constexpr std::string_view verdict_sign = " = ";

std::string without_comment(const std::string& line) {
  std::size_t end = line.find('#');
  while (end != line.npos && end > 0 && line[end - 1] == '\\') end = line.find('#', end + 1);
  return boost::replace_all_copy(boost::trim_copy(line.substr(0, end)), "\\#", "#");
}

/// The verdict of a line that ends in ` = VERDICT`, which is then cut off the line.
std::optional<Verdict> take_verdict(std::string& line) {
  const std::size_t sign = line.rfind(verdict_sign);
  if (sign == line.npos) return std::nullopt;
  const auto verdict =
      parse_enum<Verdict>(boost::trim_copy(line.substr(sign + verdict_sign.size())));
  if (verdict) line = boost::trim_copy(line.substr(0, sign));
  return verdict;
}

}  // namespace

ExpectedFailures::Entry ExpectedFailures::read_entry(std::string line) {
  const std::optional<Verdict> verdict = take_verdict(line);
  constexpr const char* blanks = " \t";
  // Spaces belong to a command if there is one, and otherwise to the name of a case.
  const bool has_command = backend_name(line).starts_with("exec:");
  std::size_t gap = has_command ? line.find_last_of(blanks) : line.find_first_of(blanks);
  // A blank after a comma lies within the list of back ends.
  while (gap != line.npos && line[gap - 1] == ',') {
    gap = line.find_first_of(blanks, line.find_first_not_of(blanks, gap));
  }
  if (gap == line.npos) return {{}, line, verdict};
  Entry entry{split_backends({line.substr(0, gap)}), boost::trim_copy(line.substr(gap)), verdict};
  for (const std::string& backend : entry.backends) find_backend(backend);
  return entry;
}

ExpectedFailures ExpectedFailures::load(const std::filesystem::path& path) {
  std::string text = boost::replace_all_copy(read_text(path), "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  // A list that is copied from a web page has no-break spaces.
  boost::replace_all(text, "\u00A0", " ");
  ExpectedFailures expected;
  std::istringstream lines(text);
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    line = without_comment(line);
    if (line.empty()) continue;
    try {
      const Entry entry = read_entry(line);
      expected.entries_.emplace(entry.pattern, entry);
      if (entry.pattern.find_first_of(wildcards) != line.npos) expected.globs_.push_back(entry);
    } catch (const UserError& error) {
      throw UserError(fmt::format("{}:{}: {}", path.string(), number, error.what()));
    }
  }
  return expected;
}

std::string ExpectedFailures::line_for(const std::string& backend, const std::string& name,
                                       std::optional<Verdict> verdict) {
  std::string pattern;
  for (const char letter : name) {
    if (wildcards.find(letter) != wildcards.npos) pattern += '\\';
    // After a command, a blank would be taken for a part of it.
    pattern += static_cast<unsigned char>(letter) <= ' ' ? '?' : letter;
  }
  if (verdict) pattern += fmt::format("{}{}", verdict_sign, *verdict);
  return boost::replace_all_copy(backend + " " + pattern, "#", "\\#");
}

bool ExpectedFailures::excuses(const std::string& backend, const std::string& name,
                               Verdict verdict) const {
  const auto applies = [&](const Entry& entry) {
    return (entry.backends.empty() || std::ranges::count(entry.backends, backend) > 0) &&
           (!is_failure(verdict) || entry.verdict.value_or(verdict) == verdict);
  };
  const auto [first, last] = entries_.equal_range(name);
  return std::any_of(first, last, [&](const auto& named) { return applies(named.second); }) ||
         std::ranges::any_of(globs_, [&](const Entry& entry) {
           return applies(entry) && fnmatch(entry.pattern.c_str(), name.c_str(), 0) == 0;
         });
}

}  // namespace conformance
