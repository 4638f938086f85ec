#pragma once

#include <string>
#include <string_view>

namespace conformance {

/// Text that XML and HTML show as it is, in an element or in a quoted attribute. What XML cannot
/// hold becomes the replacement character.
std::string markup(std::string_view text);

}  // namespace conformance
