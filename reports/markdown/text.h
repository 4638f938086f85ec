#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace conformance::markdown {

/// Text that Markdown and HTML will show as it is, on one line. A very long one loses its middle.
std::string escaped(std::string_view text);

/// A code block whose fence is longer than any run of backticks inside it.
std::string fenced(std::string_view language, std::string_view text);

/// A block that shows only its caption until it is opened.
std::string folded(std::string_view caption, std::string_view block);

/// The start and the end of a text of more than `bytes`, cut between characters.
std::string abridged(std::string_view text, std::size_t bytes);

}  // namespace conformance::markdown
