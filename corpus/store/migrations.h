#pragma once

#include <string>

namespace conformance {

/// The SQL that takes a campaign's database from this version to the next. 0 is an empty one.
std::string migration_from(int version);

}  // namespace conformance
