#pragma once

#include <string_view>

#include "program/program.h"

/// A file of cases is data: running it must reach no file, program or code that it names. A user's
/// script and `--option` are the user's own word, and what comes of them is not checked.
namespace conformance {

/// Whether the switch turns on optional passes, as in `{"split_cat_pass": {}}`. That is JSON, and
/// Python too.
bool is_table_of_passes(std::string_view name, std::string_view value);

/// Both throw UserError.
void expect_confined(const Program& program);
void expect_confined_switch(std::string_view name, std::string_view value);

}  // namespace conformance
