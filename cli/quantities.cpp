#include "cli/quantities.h"

#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <regex>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include "program/error.h"

namespace conformance {
namespace {

/// Other tools take a bare size for kilobytes or megabytes. From here on, nobody means that.
constexpr double least_bare_bytes = 1e8;

const std::string amount_pattern = R"(((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?))";

std::string tidied(const std::string& text) { return boost::to_lower_copy(boost::trim_copy(text)); }

double amount_of(const std::string& digits) {
  double amount = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), amount);
  return amount;
}

std::optional<std::uint64_t> integer_of(const std::string& digits, int base) {
  std::uint64_t value = 0;
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  return parsed.ec == std::errc{} ? std::optional(value) : std::nullopt;
}

/// The decimal point is moved in the text, because a double would round a 64-bit seed.
std::optional<std::uint64_t> whole_number(const std::string& text) {
  static const std::regex hexadecimal("0x([0-9a-f]+)");
  static const std::regex decimal(
      R"(\+?(\d+(?:_\d+)*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d+))?(?:e\+?(\d\d?)| ?([km]))?)");
  std::smatch match;
  if (std::regex_match(text, match, hexadecimal)) return integer_of(match[1], 16);
  if (!std::regex_match(text, match, decimal)) return std::nullopt;
  std::string fraction = match[2];
  const std::size_t shift = match[3].matched  ? std::stoul(match[3])
                            : match[4] == "k" ? 3
                            : match[4] == "m" ? 6
                                              : 0;
  if (shift == 0 && fraction.size() == 3) {
    throw UserError("the point may mark thousands or a fraction; write digits alone");
  }
  if (fraction.find_first_not_of('0', shift) != fraction.npos) return std::nullopt;
  fraction.resize(shift, '0');
  std::string digits = match.str(1) + fraction;
  std::erase_if(digits, [](char letter) { return letter == '_' || letter == ','; });
  return integer_of(digits, 10);
}

/// Slurm's `HOURS:MINUTES:SECONDS` and `DAYS-HOURS[:MINUTES[:SECONDS]]`.
std::optional<double> clock_seconds(const std::string& text) {
  static const std::regex clock(R"((?:(\d+)-)?(\d+)(?::([0-5]?\d)(?::([0-5]?\d))?)?)");
  std::smatch match;
  if (!std::regex_match(text, match, clock)) return std::nullopt;
  if (!match[1].matched && !match[4].matched) {
    throw UserError(fmt::format(
        "it may be hours and minutes, or minutes and seconds; write {0}h{1}m or {0}m{1}s",
        match.str(2), match.str(3)));
  }
  return (amount_of(match[1]) * 86400) + (amount_of(match[2]) * 3600) + (amount_of(match[3]) * 60) +
         amount_of(match[4]);
}

std::optional<double> seconds_in(const std::string& unit) {
  static const std::pair<std::regex, double> units[] = {
      {std::regex("ms|msecs?|milliseconds?"), 1e-3},
      {std::regex("s|secs?|seconds?"), 1},
      {std::regex("m|mins?|minutes?"), 60},
      {std::regex("h|hrs?|hours?"), 3600},
      {std::regex("d|days?"), 86400}};
  for (const auto& [names, seconds] : units) {
    if (std::regex_match(unit, names)) return seconds;
  }
  return std::nullopt;
}

/// The sum of terms such as `1h 30min`.
std::optional<double> summed_seconds(std::string text) {
  static const std::regex term("^" + amount_pattern + " *([a-z]+) *");
  double seconds = 0;
  for (std::smatch match; std::regex_search(text, match, term); text = match.suffix()) {
    const std::optional<double> unit = seconds_in(match[2]);
    if (!unit) return std::nullopt;
    seconds += amount_of(match[1]) * *unit;
  }
  return text.empty() ? std::optional(seconds) : std::nullopt;
}

}  // namespace

std::uint64_t parse_unsigned(const std::string& text) {
  if (const auto value = whole_number(tidied(text))) return *value;
  throw UserError("expected a whole number from 0 to 2^64 - 1");
}

std::int64_t parse_positive(const std::string& text) {
  const std::uint64_t value = whole_number(tidied(text)).value_or(0);
  if (value < 1 || value > std::numeric_limits<std::int64_t>::max()) {
    throw UserError("expected a whole number above 0");
  }
  return static_cast<std::int64_t>(value);
}

Seconds parse_duration(const std::string& text) {
  static const std::regex bare(amount_pattern);
  const std::string time = tidied(text);
  std::optional<double> seconds =
      std::regex_match(time, bare) ? amount_of(time) : clock_seconds(time);
  if (!seconds) seconds = summed_seconds(time);
  if (!seconds || *seconds <= 0 || !std::isfinite(*seconds)) {
    throw UserError("expected a time such as 45s, 90min, 1h30m or 08:00:00");
  }
  return Seconds(*seconds);
}

std::int64_t parse_size(const std::string& text) {
  static const std::regex form(amount_pattern + " *(?:([kmgt])i?)?(b|bytes?)?");
  const auto refusal = [] { return UserError("expected a size such as 4G or 512M"); };
  const std::string size = tidied(text);
  std::smatch match;
  if (!std::regex_match(size, match, form)) throw refusal();
  const int power = match[2].matched ? std::string_view("kmgt").find(match.str(2)) + 1 : 0;
  const double bytes = std::ldexp(amount_of(match[1]), 10 * power);
  if (bytes < 1 || bytes >= 0x1p62) throw refusal();
  if (!match[2].matched && !match[3].matched && bytes < least_bare_bytes) {
    throw UserError(fmt::format("the unit is missing; write {0}M, {0}G or {0}B", size));
  }
  return static_cast<std::int64_t>(bytes);
}

}  // namespace conformance
