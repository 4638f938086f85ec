#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "corpus/suite.h"

namespace conformance {

/// One case of a suite file, with every `{variable}` replaced.
struct CaseText {
  std::string name;
  std::string op;
  DType dtype = DType::Float32;
  /// It has one of the two: a program in the suites' notation, or Python.
  std::string code;
  std::string script;
  /// What `./dev target` must have installed for the script.
  std::string target;
  /// Modules to load once for all scripts, between spaces.
  std::string imports;
  /// Where its `[[case]]` starts.
  int line = 0;
  WithoutGradients without_gradients = WithoutGradients::Unsupported;
};

/// Expands each `[[case]]` of a TOML text over its matrix of variables. Throws UserError.
std::vector<CaseText> expand_suite_file(std::string_view text);

}  // namespace conformance
