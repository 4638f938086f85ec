#pragma once

#include <string>

#include "corpus/finding.h"

namespace conformance {

/// The cause that format 1 gave a finding, which its id is the digest of. Folders and known-bugs
/// files hold those, and a digest cannot be migrated, so this formula is frozen.
std::string cause_in_format_1(const Finding& finding);

}  // namespace conformance
