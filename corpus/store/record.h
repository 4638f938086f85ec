#pragma once

#include <string>
#include <string_view>

#include "corpus/finding.h"

namespace conformance {

/// A finding as the store keeps it. Its history is not part of it.
std::string print_record(const Finding& finding);
Finding parse_record(std::string_view text);

}  // namespace conformance
