#pragma once

#include <string>

#include "corpus/finding.h"
#include "reports/script/script.h"

namespace conformance::script {

/// A script, taken apart.
struct TestPieces {
  Lines imports;
  Lines decorators;
  /// The program's functions.
  std::string definitions;
  /// What calls them and compares.
  std::string body;
};

/// A module with one test, whose method can be pasted into a file of PyTorch's own tests.
std::string lay_out_test(const Finding& finding, const TestPieces& pieces, const Script& script);

}  // namespace conformance::script
