#pragma once

#include <string>
#include <string_view>

namespace conformance {

/// Valid UTF-8 whose only control characters are tabs and line feeds. A terminal's colours are
/// dropped, and whatever else cannot be shown becomes the replacement character.
std::string plain_text(std::string_view text);

/// Text that XML and HTML show as it is, in an element or in a quoted attribute. It is plain too.
std::string markup(std::string_view text);

/// A compiler's text with its control characters, which could drive a terminal, made spaces.
std::string printable(std::string text);

}  // namespace conformance
