#include "reports/markup.h"

#include <algorithm>

namespace conformance {
namespace {

/// The length of the UTF-8 sequence that `text` starts with, if XML allows its character; else 0.
std::size_t xml_character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= ' ' || lead == '\t' || lead == '\n' ? 1 : 0;
  const std::size_t length = std::countl_one(lead);
  if (length < 2 || length > 4 || length > text.size()) return 0;
  char32_t code = lead & (0x7F >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return 0;
    code = code << 6 | (next & 0x3F);
  }
  constexpr char32_t smallest[] = {0x80, 0x800, 0x10000};
  const bool is_excluded = (0xD800 <= code && code <= 0xDFFF) || code == 0xFFFE || code == 0xFFFF;
  return code >= smallest[length - 2] && code <= 0x10FFFF && !is_excluded ? length : 0;
}

}  // namespace

std::string markup(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = xml_character_length(text);
    switch (text[0]) {
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '&': result += "&amp;"; break;
      case '"': result += "&quot;"; break;
      default: result += length == 0 ? "\uFFFD" : text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

}  // namespace conformance
