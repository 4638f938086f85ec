#pragma once

#include <string_view>
#include <vector>

#include "program/catalogue.h"

namespace conformance {

/// What tools/derive found in PyTorch: operators, some of which have written rows too, and then
/// compositions.
std::vector<Operator> derived_rows();

/// The tool writes a set of dtypes as some of the letters "?BbhilegfdEFD".
DTypes lettered_dtypes(std::string_view letters);

}  // namespace conformance
