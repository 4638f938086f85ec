#include "cli/arguments.h"

#include <charconv>

#include <CLI/CLI.hpp>

#include "cli/command.h"
#include "cli/version.h"
#include "program/error.h"

namespace conformance {
namespace {

std::string flag_of(const std::string& usage) { return usage.substr(0, usage.find(' ')); }
std::string value_of(const std::string& usage) { return usage.substr(usage.find(' ') + 1); }

}  // namespace

void Arguments::option(const std::string& usage, const std::string& help, const Reader& read) {
  const auto read_or_explain = [read, flag = flag_of(usage)](const std::string& text) {
    try {
      read(text);
    } catch (const UserError& error) {
      throw UserError(flag + " '" + text + "': " + error.what());
    }
  };
  app_.add_option_function<std::string>(flag_of(usage), read_or_explain, help)
      ->type_name(value_of(usage));
}

void Arguments::option(const std::string& usage, const std::string& help, std::string& value) {
  option(usage, help, [&value](const std::string& text) {
    if (text.empty()) throw UserError("the value is empty");
    value = text;
  });
}

void Arguments::required(const std::string& usage, const std::string& help, const Reader& read) {
  option(usage, help, read);
  app_.get_option(flag_of(usage))->required();
}

void Arguments::repeated(const std::string& usage, const std::string& help,
                         std::vector<std::string>& values) {
  app_.add_option(flag_of(usage), values, help)
      ->option_text(value_of(usage))
      ->allow_extra_args(false);
}

void Arguments::list(const std::string& usage, const std::string& help,
                     std::vector<std::string>& values) {
  repeated(usage, help, values);
  app_.get_option(flag_of(usage))->delimiter(',');
}

void Arguments::flag(const std::string& name, const std::string& help, bool& value) {
  app_.add_flag(name, value, help);
}

void Arguments::positional(const std::string& name, const std::string& help, std::string& value) {
  app_.add_option(name, value, help)->required()->type_name("");
}

void Arguments::positionals(const std::string& name, const std::string& help,
                            std::vector<std::string>& values) {
  app_.add_option(name, values, help)->required()->type_name("");
}

void Arguments::default_from(const std::string& flag, const std::string& variable) {
  app_.get_option(flag)->envname(variable);
}

Command* parse_arguments(int count, char** values,
                         const std::vector<std::unique_ptr<Command>>& commands) {
  CLI::App app("Finds bugs in tensor compilers.", "conformance");
  app.set_version_flag("--version", std::string(version_text()));
  app.footer("Exit status: 0 nothing found, 1 findings, 2 bad usage or input, 3 cannot judge.");
  app.require_subcommand(0, 1);
  Command* chosen = nullptr;
  for (const auto& command : commands) {
    CLI::App* parser =
        app.add_subcommand(std::string(command->name()), std::string(command->purpose()));
    parser->callback([&chosen, &command] { chosen = command.get(); });
    Arguments arguments(*parser);
    command->declare(arguments);
  }
  try {
    app.parse(count, values);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw UserError(std::string(error.what()) + " (see --help)");
  }
  if (!chosen) throw UserError("a command is needed\n" + app.help());
  return chosen;
}

std::uint64_t parse_unsigned(const std::string& text) {
  std::uint64_t value = 0;
  const char* const end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value);
  if (parsed.ec != std::errc{} || parsed.ptr != end) {
    throw UserError("expected a whole number from 0 to 2^64 - 1");
  }
  return value;
}

std::int64_t parse_positive(const std::string& text) {
  std::int64_t value = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, value).ptr != end || value < 1) {
    throw UserError("expected a whole number above 0");
  }
  return value;
}

Seconds parse_duration(const std::string& text) {
  const std::map<char, double> units = {{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}};
  const auto refusal = [] { return UserError("expected a time such as 45s, 5m or 1h30m"); };
  double seconds = 0;
  for (const char *next = text.data(), *end = next + text.size(); next != end;) {
    const bool first = next == text.data();
    double amount = 0;
    next = std::from_chars(next, end, amount, std::chars_format::fixed).ptr;
    const bool has_unit = next != end && units.contains(*next);
    if (!(amount > 0 || (amount == 0 && !first)) || !(has_unit || (first && next == end))) {
      throw refusal();
    }
    seconds += has_unit ? amount * units.at(*next++) : amount;
  }
  if (seconds <= 0 || !std::isfinite(seconds)) throw refusal();
  return Seconds(seconds);
}

std::int64_t parse_size(const std::string& text) {
  const std::size_t unit =
      text.empty() ? text.npos : std::string_view("KMGT").find(std::toupper(text.back()));
  const char* const end = text.data() + text.size() - (unit == text.npos ? 0 : 1);
  double amount = 0;
  const bool whole = std::from_chars(text.data(), end, amount).ptr == end;
  const double bytes = unit == text.npos ? amount : std::ldexp(amount, 10 * (unit + 1));
  if (!whole || !(bytes >= 1 && bytes < 0x1p62))
    throw UserError("expected a size such as 4G or 512M");
  return static_cast<std::int64_t>(bytes);
}

}  // namespace conformance
