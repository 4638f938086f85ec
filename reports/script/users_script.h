#pragma once

#include <string>

#include "corpus/finding.h"

namespace conformance::script {

/// The finding's own script, made to compile with the back end and options that it failed on.
std::string users_script(const Finding& finding);

}  // namespace conformance::script
