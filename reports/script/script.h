#pragma once

#include <set>
#include <string>
#include <vector>

#include "corpus/finding.h"
#include "program/program.h"
#include "program/python/lines.h"

namespace conformance::script {

inline constexpr std::size_t line_width = 100;

enum class Form { Reproducer, Test };

/// What the parts of one script share: its form, the names in use and the modules to import.
class Script {
 public:
  Script(const Program& program, Form form);

  bool is_test() const { return form_ == Form::Test; }

  /// Assertions as the form writes them. A `message` is the inside of an f-string.
  std::string assert_true(const std::string& condition, const std::string& message) const;
  std::string assert_equal(const std::string& actual, const std::string& expected,
                           const std::string& message) const;

  /// A name for the script's own use: `wish`, unless the program has taken it.
  std::string name(std::string wish) const;

  /// Notes that the script imports `module`, and returns the name by which to refer to it.
  std::string import(const std::string& module);
  Lines imports() const;

 private:
  Form form_;
  std::set<std::string> taken_;
  std::set<std::string> modules_;
};

std::string text_of(const Lines& lines);

/// The finding's title, and the release of PyTorch that it was seen with.
std::string docstring(const Finding& finding);

}  // namespace conformance::script
