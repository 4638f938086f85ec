#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "program/program.h"
#include "reports/script/script.h"

namespace conformance::script {

/// Whether a run can end in another grad mode than it began in.
bool changes_grad_mode(const Program& program);

/// Prints a program's steps as statements in which each function's name stands for the function,
/// compiled or not.
class StepPrinter {
 public:
  StepPrinter(const Program& program, Script& script) : program_(program), script_(script) {}

  /// Statements that bind the state and set the grad mode as the first step expects them.
  Lines start() const;

  /// The step, with an exception passed over if the step is marked as raising.
  Lines perform(const Step& step);
  /// The step alone.
  Lines action(const Step& step);

  /// A call's output, once `action` has made the call.
  std::string output(const Call& call, std::size_t position) const;
  bool is_scalar_output(const Call& call, std::size_t position) const;

  /// An expression for the gradients of all the leaves, which are in the program's order. It needs
  /// an output that has a cotangent to require a gradient, unless `careful`.
  std::string gradients(const Backward& backward, bool careful);
  std::vector<std::string> leaves() const;

  /// Definitions that the statements printed so far rely on.
  Lines helpers() const;

 private:
  const Program& program_;
  Script& script_;
  bool uses_gradient_helper_ = false;
};

}  // namespace conformance::script
