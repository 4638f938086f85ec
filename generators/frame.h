#pragma once

#include <set>
#include <string>

#include "program/catalogue.h"
#include "program/evaluator.h"

namespace conformance {

/// A statement's or a step's evaluation, unless it was refused as undefined or not judgeable.
using Trial = std::optional<Evaluation>;

inline bool succeeded(const Trial& trial) { return trial && !trial->error; }

/// The variables of one call, in which statements run only if they are worth testing.
class Frame {
 public:
  Frame(Evaluator& evaluator, DTypes forbidden, bool special)
      : evaluator_(evaluator), forbidden_(forbidden), special_(special) {}

  const EagerScope& scope() const { return scope_; }
  bool views_input(const EagerValue& value) const { return inputs_.contains(value.storage); }

  const EagerValue& define_input(const std::string& name, EagerValue value);
  const EagerValue& define(const std::string& name, EagerValue value);
  void forget(const std::string& name) { scope_.erase(name); }

  /// Runs the statement without naming its results.
  Trial run(const Statement& statement);

 private:
  bool admits(const Statement& statement) const;

  Evaluator& evaluator_;
  DTypes forbidden_;
  bool special_;
  EagerScope scope_;
  std::set<std::size_t> inputs_;
};

}  // namespace conformance
