#pragma once

#include <optional>
#include <set>
#include <string>

#include "campaign/scripts/capture.h"
#include "campaign/scripts/judge_script.h"
#include "campaign/tester.h"

namespace conformance {

/// A file that the user brings: a case, or a Python script that uses torch.compile. A script is
/// captured when its program is first asked for, which only one thread may do.
class Subject {
 public:
  struct Result {
    TestResult test;
    /// Set if the script fails, and its program does not or was not tried.
    std::optional<Finding> script_finding;
    std::optional<Parting> parting;
  };

  /// `note` is told, once each, what the user should know of how a script was run or captured.
  /// Throws UserError.
  Subject(ScriptCommand command, const Setup& setup, Narrator note);

  bool is_script() const { return script_.has_value(); }
  const ScriptCommand& command() const { return command_; }
  /// The file's name, without its folder.
  std::string name() const { return command_.path.filename(); }
  /// Throws UserError for a script that does not get as far as a compiled call.
  const Capture& capture() const;
  /// Throws a UserError that names the line, for a script that could not be captured.
  const Program& program() const;

  /// A torch.compile back end runs a script itself, and then its program too if that is small. Any
  /// other runs only the program, and so this may throw as `program` does.
  Result test(Tester& tester, const Target& target, const ScriptJudging& judging = {}) const;

 private:
  TestResult test_program(Tester& tester, const Target& target) const;
  const Capture& capture(Scratch& scratch) const;
  /// Whether the script has one. Only `capture` and `program` say why not.
  bool has_program(Scratch& scratch) const;
  Finding finding_of_script(Tester& tester, const Target& target,
                            const ScriptJudgement& failure) const;
  void tell(const std::vector<std::string>& notes) const;

  ScriptCommand command_;
  const Setup& setup_;
  Narrator note_;
  std::optional<std::string> script_;
  mutable std::optional<Capture> capture_;
  mutable std::set<std::string> told_;
};

/// Gives a finding that has a script that failure, with its title and its reproducer.
void describe_script(Finding& finding, const ScriptJudgement& failure);

}  // namespace conformance
