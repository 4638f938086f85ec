#pragma once

#include <string>
#include <vector>

#include "program/program.h"

namespace conformance {

/// Every place at which the step has the name of a tensor or of a call. The two never share a name.
std::vector<std::string*> data_names_in(Step& step);

}  // namespace conformance
