#pragma once

#include <string>
#include <vector>

#include "campaign/scripts/subject.h"
#include "cli/arguments.h"

namespace conformance {

/// The FILE of `check`, `reduce` and `compile`. Notes go to standard error.
class SubjectFile {
 public:
  void declare(Arguments& arguments);
  Subject load(const Setup& setup) const;

 private:
  std::string file_;
  std::vector<std::string> arguments_;
  std::string save_;
};

}  // namespace conformance
