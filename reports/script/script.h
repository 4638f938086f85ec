#pragma once

#include <set>
#include <string>
#include <vector>

#include "corpus/finding.h"
#include "program/program.h"
#include "program/python/lines.h"

namespace conformance::script {

inline constexpr std::size_t line_width = 100;

/// What the parts of one script share: the names in use and the modules to import.
class Script {
 public:
  explicit Script(const Program& program);

  /// A name for the script's own use: `wish`, unless the program has taken it.
  std::string name(std::string wish) const;

  /// Notes that the script imports `module`, and returns the name by which to refer to it.
  std::string import(const std::string& module);
  Lines imports() const;

 private:
  std::set<std::string> taken_;
  std::set<std::string> modules_;
};

std::string text_of(const Lines& lines);

/// The finding's title, and the release of PyTorch that it was seen with.
std::string docstring(const Finding& finding);

}  // namespace conformance::script
