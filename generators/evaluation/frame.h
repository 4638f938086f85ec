#pragma once

#include <set>
#include <string>

#include "program/catalogue.h"
#include "program/evaluator.h"
#include "program/flow/walker.h"

namespace conformance {

/// A statement's or a step's evaluation, unless it was refused as undefined or not judgeable.
using Trial = std::optional<Evaluation>;

inline bool succeeded(const Trial& trial) { return trial && !trial->error; }

/// The variables of one call, in which statements run only if they are worth testing.
class Frame final : private Machine {
 public:
  Frame(Evaluator& evaluator, DTypes forbidden, bool special, Modes modes)
      : evaluator_(evaluator), forbidden_(forbidden), special_(special), walker_(*this, modes) {}
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;

  /// Every tensor and number so far, under the names that the walker gave them.
  const EagerScope& scope() const { return scope_; }
  Modes& modes() { return walker_.modes(); }
  const Modes& modes() const { return walker_.modes(); }
  bool views_input(const EagerValue& value) const { return inputs_.contains(value.storage); }
  /// Whether a backward may read its storage.
  bool is_saved(const EagerValue& value) const { return saved_.contains(value.storage); }

  /// Whether one of the function's names is bound to a tensor or a number, and that value.
  bool holds_value(const std::string& name) const { return walker_.holds_value(name); }
  const EagerValue& value_of(const std::string& name);

  const EagerValue& define_input(const std::string& name, EagerValue value);
  const EagerValue& define(const std::string& name, EagerValue value);
  void forget(const std::string& name);

  /// Runs an operator without naming its results. `keep` is for one that is then kept.
  Trial run(const Statement& statement) { return run_resolved(walker_.resolve(statement)); }
  void keep(const Statement& statement, const std::vector<EagerValue>& results) {
    note_saves(walker_.resolve(statement), results);
  }

  /// Runs any statement, and defines its results.
  Trial perform(const Statement& statement);
  /// Whether the error that `perform` gave came from a construct, and not from an operator.
  bool raised_on_purpose() const { return raised_on_purpose_; }

 private:
  /// Ends the walk with an operator's trial, which has not succeeded.
  struct Stop {
    Trial trial;
  };

  bool admits(const Statement& statement) const;
  Trial run_resolved(const Statement& statement);
  void note_saves(const Statement& statement, const std::vector<EagerValue>& results);

  void operate(const Statement& statement, const Modes& modes) override;
  void compute(const Statement& statement) override;
  void measure(const std::string& result, const std::string& tensor,
               std::optional<std::int64_t> axis) override;
  std::optional<TensorKind> kind_of(const std::string& variable) override;
  Scalar number(const std::string& variable) override;
  bool truth(const std::string& variable, const Statement& asker) override;

  Evaluator& evaluator_;
  DTypes forbidden_;
  bool special_;
  Walker walker_;
  EagerScope scope_;
  std::set<std::size_t> inputs_;
  std::set<std::size_t> saved_;
  /// In the statement that is being performed.
  int operators_left_ = 0;
  bool raised_on_purpose_ = false;
};

}  // namespace conformance
