#pragma once

#include <set>
#include <string>

#include "program/statement.h"

namespace conformance {

/// Those of a helper's parameters and captures whose memory it may write to.
std::set<std::string> written_by(const Statement& definition);

}  // namespace conformance
