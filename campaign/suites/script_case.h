#pragma once

#include "campaign/scripts/subject.h"
#include "corpus/suite.h"

namespace conformance {

/// A suite's case that is a script, as a file that the Python of its target runs.
class ScriptCase {
 public:
  ScriptCase(const SuiteCase& test, Tester& tester);

  /// Judges it as `check` does. Throws EnvironmentError if it lacks its libraries.
  Subject::Result test(const Target& target) const;
  /// There is one if a test has failed without a finding of the script's.
  const Program& program() const { return subject_.program(); }

 private:
  const SuiteCase& test_;
  Tester& tester_;
  Setup setup_;
  Subject subject_;
};

}  // namespace conformance
