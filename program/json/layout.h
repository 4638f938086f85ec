#pragma once

#include <string>

#include "program/json/node.h"

namespace conformance {

/// For pipes: no line breaks. Text that is not UTF-8 is replaced, not refused.
std::string json_line(const Json& json);

/// For people: whatever fits on a line stays on one, and long lists of numbers are wrapped.
std::string json_document(const Json& json);

}  // namespace conformance
