#include "reports/markup.h"

#include <algorithm>

#include <boost/locale/utf.hpp>

namespace conformance {
namespace {

/// The length of the UTF-8 sequence that `text` starts with, if its character is plain; else 0.
std::size_t plain_character_length(std::string_view text) {
  const auto* end = text.begin();
  const auto code = boost::locale::utf::utf_traits<char>::decode(end, text.end());
  const bool is_control =
      (code < ' ' && code != '\t' && code != '\n') || (0x7F <= code && code < 0xA0);
  // XML forbids these two.
  const bool is_character =
      boost::locale::utf::is_valid_codepoint(code) && code != 0xFFFE && code != 0xFFFF;
  return is_character && !is_control ? end - text.begin() : 0;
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

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' ' || letter == 127; }, ' ');
  return text;
}

}  // namespace conformance
