#pragma once

#include <string>
#include <vector>

namespace conformance {

/// Lines of Python, without their line ends.
using Lines = std::vector<std::string>;

inline void append(Lines& lines, const Lines& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

inline Lines indented(Lines lines) {
  for (std::string& line : lines) {
    if (!line.empty()) line.insert(0, "    ");
  }
  return lines;
}

}  // namespace conformance
