#pragma once

#include <string>
#include <vector>

#include "program/dtype.h"
#include "program/program.h"

namespace conformance {

/// What becomes of a case that has a backward, on a back end that does not promise gradients.
enum class WithoutGradients { Unsupported, Forward, Skip };

constexpr auto enum_names(WithoutGradients /*tag*/) {
  return std::array{"unsupported", "forward", "skip"};
}

struct SuiteCase {
  /// Stable, and unique within its suite.
  std::string name;
  /// The case's cell in the pass matrix.
  std::string op;
  DType dtype = DType::Float32;
  /// Its cotangents may be placeholders, which `fit_cotangents` gives the right shapes and dtypes.
  Program program;
  /// Python that stands in the program's place, and the target of `./dev target` that it needs.
  std::string script;
  std::string target;
  /// The modules that the script takes long to import.
  std::vector<std::string> imports;
  WithoutGradients without_gradients = WithoutGradients::Unsupported;
};

/// The cases of a shipped suite, of a suite file, or of a folder of case files. Throws UserError,
/// which offers the shipped suites and the caller's `other_names` in place of an unknown one.
std::vector<SuiteCase> load_suite(const std::string& name_or_path,
                                  std::vector<std::string> other_names = {});

/// The shipped suites that `load_suite` reads, in alphabetical order.
std::vector<std::string> suite_names();

/// `complex` for `Complex`, unless there is a file of that name.
std::string suite_name(const std::string& typed);

}  // namespace conformance
