#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "program/program.h"

namespace conformance {

/// What one step leaves for the next, apart from the values of tensors.
struct Surroundings {
  /// Each piece of state is bound to the name of one of the program's tensors, or to a number.
  std::map<std::string, Argument> state;
  bool grad_enabled = true;
};

/// A call, with all that its function can read.
struct Invocation {
  const Call& call;
  const Function& function;
  /// The state and then the parameters, each with the name of a tensor or with a number.
  std::vector<std::pair<std::string, Argument>> inputs;
};

/// Holds a program's tensors and the outputs of its calls, for a `StepDriver`.
class StepMachine {
 public:
  virtual ~StepMachine() = default;

  /// Runs the function, and puts in `surroundings` the state and the grad mode that it leaves.
  virtual void call(const Invocation& invocation, Surroundings& surroundings) = 0;
  virtual void backward(const Backward& backward) = 0;
  /// Copies one of the program's tensors into another, and records no gradient of that.
  virtual void overwrite(const std::string& tensor, const std::string& source) = 0;
};

/// Gives each kind of step its meaning. It keeps the state and the grad mode to itself, and hands
/// what is left to a machine. The reference, the generator and the embedded compiler each have one.
class StepDriver {
 public:
  StepDriver(const Program& program, StepMachine& machine);

  /// Goes back to the surroundings that the program starts in.
  void restart();

  /// The step must be valid, but need not be in the program yet. Throws what the machine throws.
  void perform(const Step& step);

  const Surroundings& surroundings() const { return surroundings_; }

 private:
  Invocation invocation_of(const Call& call) const;

  const Program& program_;
  StepMachine& machine_;
  Surroundings surroundings_;
};

}  // namespace conformance
