#include "reports/markdown/text.h"

#include <cctype>

#include <fmt/format.h>

namespace conformance::markdown {
namespace {

constexpr std::size_t max_line_bytes = 1'000;

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

bool is_alphanumeric(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }

}  // namespace

std::string escaped(std::string_view whole) {
  const std::string text = abridged(whole, max_line_bytes);
  std::string result;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char letter = text[index];
    // An underscore cannot open emphasis from inside a word, and names are full of them.
    const bool opens_emphasis = letter == '_' && (index == 0 || !is_alphanumeric(text[index - 1]));
    if (opens_emphasis || is_one_of(letter, "\\`*[]<>&|#~$@")) result += '\\';
    result += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
  }
  return result;
}

std::string fenced(std::string_view language, std::string_view text) {
  std::string fence = "```";
  while (text.find(fence) != std::string_view::npos) fence += '`';
  return fmt::format("{0}{1}\n{2}{3}{0}\n\n", fence, language, text,
                     text.ends_with('\n') ? "" : "\n");
}

std::string folded(std::string_view caption, std::string_view block) {
  return fmt::format("<details><summary>{}</summary>\n\n{}</details>\n\n", caption, block);
}

std::string abridged(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  const auto character_at = [&](std::size_t index) {
    while (index > 0 && (text[index] & 0xC0) == 0x80) --index;
    return index;
  };
  return fmt::format("{}\n(...)\n{}", text.substr(0, character_at(bytes / 2)),
                     text.substr(character_at(text.size() - (bytes / 2))));
}

}  // namespace conformance::markdown
