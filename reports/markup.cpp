#include "reports/markup.h"

#include <algorithm>
#include <bit>

namespace conformance {
namespace {

/// The length of the UTF-8 sequence that `text` starts with, if its character is plain; else 0.
std::size_t plain_character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return (lead >= ' ' && lead != 0x7F) || lead == '\t' || lead == '\n' ? 1 : 0;
  const std::size_t length = std::countl_one(lead);
  if (length < 2 || length > 4 || length > text.size()) return 0;
  char32_t code = lead & (0x7F >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return 0;
    code = code << 6 | (next & 0x3F);
  }
  // Below these lie the overlong forms, and the control characters from 0x80.
  constexpr char32_t smallest[] = {0xA0, 0x800, 0x10000};
  const bool is_excluded = (0xD800 <= code && code <= 0xDFFF) || code == 0xFFFE || code == 0xFFFF;
  return code >= smallest[length - 2] && code <= 0x10FFFF && !is_excluded ? length : 0;
}

/// The length of the ANSI control sequence that `text` starts with, or 0.
std::size_t control_sequence_length(std::string_view text) {
  if (!text.starts_with("\x1b[")) return 0;
  const std::size_t last = text.find_first_not_of("0123456789;?", 2);
  return last != text.npos && '@' <= text[last] && text[last] <= '~' ? last + 1 : 0;
}

}  // namespace

std::string plain_text(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    std::size_t length = plain_character_length(text);
    if (length > 0) {
      result += text.substr(0, length);
    } else if (text[0] == '\r') {
      if (!text.starts_with("\r\n")) result += '\n';
    } else {
      length = control_sequence_length(text);
      if (length == 0) result += "\uFFFD";
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string markup(std::string_view text) {
  std::string result;
  for (const char letter : plain_text(text)) {
    switch (letter) {
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '&': result += "&amp;"; break;
      case '"': result += "&quot;"; break;
      default: result += letter;
    }
  }
  return result;
}

}  // namespace conformance
