#include "cli/arguments.h"

#include <ranges>

#include <CLI/CLI.hpp>
#include <boost/algorithm/string/trim.hpp>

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
      if (text.empty()) throw UserError("the value is empty");
      read(text);
    } catch (const UserError& error) {
      throw UserError(flag + " '" + text + "': " + error.what());
    }
  };
  app_.add_option_function<std::string>(flag_of(usage), read_or_explain, help)
      ->type_name(value_of(usage));
}

void Arguments::option(const std::string& usage, const std::string& help, std::string& value) {
  option(usage, help, [&value](const std::string& text) { value = text; });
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
  const auto split = [&values, flag = flag_of(usage)](const std::vector<std::string>& lists) {
    for (const std::string& list : lists) {
      for (const auto piece : std::views::split(list, ',')) {
        std::string item = boost::trim_copy(std::string(piece.begin(), piece.end()));
        if (!item.empty()) values.push_back(std::move(item));
      }
    }
    if (values.empty()) throw UserError(flag + ": the list is empty");
  };
  app_.add_option_function<std::vector<std::string>>(flag_of(usage), split, help)
      ->option_text(value_of(usage))
      ->allow_extra_args(false);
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

void Arguments::passed_on(const std::string& help, std::vector<std::string>& values) {
  // As values of an option they would be interpreted: "[1,2]" would be two.
  app_.prefix_command(CLI::PrefixCommandMode::SeparatorOnly)->footer(help);
  app_.parse_complete_callback([&app = app_, &values] {
    values = app.remaining();
    if (!values.empty()) values.erase(values.begin());
  });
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

}  // namespace conformance
