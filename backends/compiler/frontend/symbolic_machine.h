#pragma once

#include <set>
#include <string>

#include "backends/compiler/frontend/statements.h"

namespace conformance::compiler::frontend {

/// Answers the walker from the call that is being traced. What is constant folds; what is not gets
/// a guard; and a question about a tensor's data ends the graph, which is run to answer it.
class SymbolicMachine final : public Machine {
 public:
  explicit SymbolicMachine(TraceState& state) : state_(state), scope_(state.scope) {}

  /// A variable or a number.
  Tensor tensor(const Argument& value) const;

 private:
  void operate(const Statement& statement, const Modes& modes) override;
  void compute(const Statement& statement) override;
  void measure(const std::string& result, const std::string& tensor,
               std::optional<std::int64_t> axis) override;
  std::optional<TensorKind> kind_of(const std::string& variable) override;
  Scalar number(const std::string& variable) override;
  bool truth(const std::string& variable, const Statement& asker) override;
  void break_graph(const Statement& asker) override;
  void on_rebinding(const std::string& name, const Argument& value) override;

  /// Launches `requests`, with what later graphs are likely to read, and returns their first slot.
  Slot end_graph(std::vector<Request> requests, const Statement& asker, std::string_view reason);
  bool branch(const Statement& asker, Slot slot, bool (*test)(const Datum&));

  TraceState& state_;
  Scope& scope_;
  /// Since the last break: the results that no operator has read, and the values that names were
  /// bound to anew. Any other value is computed again if a later graph needs it.
  std::set<std::string> unread_;
  std::map<std::string, std::string> rebound_;
  bool has_resumed_ = false;
};

}  // namespace conformance::compiler::frontend
