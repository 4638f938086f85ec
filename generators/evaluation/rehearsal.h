#pragma once

#include <map>
#include <string>
#include <vector>

#include "generators/evaluation/frame.h"
#include "generators/sketch.h"
#include "program/steps/driver.h"

namespace conformance {

/// Runs a sketch's steps as they are added, refusing what `Frame` refuses. The function was built
/// on one set of values, and every other call has to be checked anew.
class Rehearsal final : private StepMachine {
 public:
  Rehearsal(const Sketch& sketch, Evaluator& evaluator, DTypes forbidden)
      : sketch_(sketch),
        evaluator_(evaluator),
        forbidden_(forbidden),
        driver_(sketch.program, *this) {}
  Rehearsal(const Rehearsal&) = delete;
  Rehearsal& operator=(const Rehearsal&) = delete;

  /// Starts again, and runs the steps that the sketch has.
  void restart();

  Trial perform(const Step& step);

  const std::vector<EagerValue>& outputs(const std::string& call) const {
    return outputs_.at(call);
  }
  bool grad_enabled() const { return driver_.surroundings().grad_enabled; }

 private:
  const EagerValue& tensor(const std::string& name);
  EagerValue resolve(const Argument& argument);

  void call(const Invocation& invocation, Surroundings& surroundings) override;
  void backward(const Backward& backward) override;
  void overwrite(const std::string& target, const std::string& source) override;

  const Sketch& sketch_;
  Evaluator& evaluator_;
  DTypes forbidden_;
  StepDriver driver_;
  std::map<std::string, std::size_t> storages_;
  EagerScope tensors_;
  std::map<std::string, std::vector<EagerValue>> outputs_;
  /// Of the step that is being performed.
  Trial trial_;
};

}  // namespace conformance
