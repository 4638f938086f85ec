#pragma once

#include <string>

#include "corpus/finding.h"

namespace conformance::script {

/// The finding's own script, made to compile with the back end and options that it failed on.
/// A `probe` is Python that runs before the script, to show a failure that it does not notice.
std::string users_script(const Finding& finding, const std::string& probe = "");

}  // namespace conformance::script
