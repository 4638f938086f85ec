#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "program/error.h"
#include "program/program.h"

/// The parts of `validate`.
namespace conformance::validation {

using Names = std::set<std::string_view>;

/// Where in the program a rule is being checked.
struct Place {
  std::string text;

  template <typename... Arguments>
  void require(bool holds, fmt::format_string<Arguments...> cause, Arguments&&... arguments) const {
    if (holds) return;
    throw UserError(text + ": " + fmt::format(cause, std::forward<Arguments>(arguments)...));
  }
};

/// Adds a name, which must be new and fit for Python.
void declare(Names& names, const std::string& name, const Place& place);

void check_function(const Program& program, const Function& function);

/// The `def` of each helper so far.
using Helpers = std::map<std::string_view, const Statement*>;

void check_combinator(const Statement& statement, const Helpers& helpers, const Place& place);

/// State other than globals makes the program a `torch.nn.Module`, whose members have names too.
void check_module_names(const Program& program);

}  // namespace conformance::validation
