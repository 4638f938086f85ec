#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "program/dtype.h"

namespace conformance {

/// One case of a suite file, with every `{variable}` replaced.
struct CaseText {
  std::string name;
  std::string op;
  DType dtype = DType::Float32;
  std::string code;
  /// Where its `[[case]]` starts.
  int line = 0;
};

/// Expands each `[[case]]` of a TOML text over its matrix of variables. Throws UserError.
std::vector<CaseText> expand_suite_file(std::string_view text);

}  // namespace conformance
