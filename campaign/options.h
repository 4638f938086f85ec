#pragma once

#include <string>
#include <vector>

#include "campaign/target.h"

namespace conformance {

/// Gives each `[BACKEND:]KEY=VALUE` to the setup's targets that know it. Where it may be meant for
/// several, their workers are started to find out. Throws UserError.
void deal_options(const std::vector<std::string>& options, Setup& setup);

/// Throws UserError unless the declaration names each of the options.
void expect_known_options(const Switches& options, const Declaration& declaration);

}  // namespace conformance
