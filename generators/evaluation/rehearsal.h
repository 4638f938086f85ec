#pragma once

#include <map>
#include <string>
#include <vector>

#include "generators/evaluation/frame.h"
#include "generators/sketch.h"

namespace conformance {

/// Runs a sketch's steps as they are added, refusing what `Frame` refuses. The function was built
/// on one set of values, and every other call has to be checked anew.
class Rehearsal {
 public:
  Rehearsal(const Sketch& sketch, Evaluator& evaluator, DTypes forbidden)
      : sketch_(sketch), evaluator_(evaluator), forbidden_(forbidden) {}

  /// Starts again, and runs the steps that the sketch has.
  void restart();

  Trial perform(const Step& step);

  const std::vector<EagerValue>& outputs(const std::string& call) const {
    return outputs_.at(call);
  }
  bool grad_enabled() const { return grad_enabled_; }

 private:
  const EagerValue& tensor(const std::string& name);
  EagerValue resolve(const Argument& argument);
  Trial perform(const Call& call);
  Trial perform(const Backward& backward);
  Trial perform(const Mutate& mutate);
  Trial perform(const SetState& set);
  Trial perform(const SetGradMode& set);

  const Sketch& sketch_;
  Evaluator& evaluator_;
  DTypes forbidden_;
  std::map<std::string, std::size_t> storages_;
  EagerScope tensors_;
  std::map<std::string, Argument> state_;
  std::map<std::string, std::vector<EagerValue>> outputs_;
  bool grad_enabled_ = true;
};

}  // namespace conformance
