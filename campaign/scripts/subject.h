#pragma once

#include <filesystem>
#include <string>

#include "campaign/scripts/judge_script.h"
#include "campaign/tester.h"

namespace conformance {

/// A file that the user brings: a case, or a Python script that uses torch.compile.
class Subject {
 public:
  struct Result {
    TestResult test;
    /// Set if the script fails though its program does not. It is not reducible.
    std::optional<Finding> script_finding;
  };

  /// Runs a script, to capture it. Throws UserError.
  Subject(std::filesystem::path file, const Setup& setup);

  bool is_script() const { return script_.has_value(); }
  /// The file's name, without its folder.
  std::string name() const { return file_.filename(); }
  /// What the user should know of the capture.
  const std::vector<std::string>& notes() const { return capture_.notes; }
  /// Set if the program is not the whole script.
  const std::optional<Judgement>& shortfall() const { return capture_.shortfall; }
  /// Throws a UserError that names the line, for a script that could not be captured.
  const Program& program() const;

  /// A torch.compile back end runs a script itself, unless its program already fails. Any other
  /// runs only the program, and so this may throw as `program` does.
  Result test(Tester& tester, const Target& target) const;

 private:
  Finding finding_of_script(Tester& tester, const Target& target,
                            const ScriptJudgement& failure) const;

  std::filesystem::path file_;
  std::optional<std::string> script_;
  Capture capture_;
};

}  // namespace conformance
