#pragma once

#include <deque>
#include <set>
#include <string>

#include "generators/frame.h"
#include "generators/sketch.h"
#include "generators/swarm.h"

namespace conformance {

/// A variable of the function that is being built, with its value in the first call.
struct Local {
  std::string name;
  const EagerValue* value = nullptr;
  bool input = false;
  /// Nothing has read it since it was last defined or written to.
  bool pending = false;
  /// It holds indices, which other statements must leave as they are.
  bool reserved = false;

  const EagerValue* operator->() const { return value; }
  operator Argument() const { return variable(name); }
};

/// The function of a sketch, growing by statements that have been seen to work.
class Body {
 public:
  struct Checkpoint {
    /// One flag for each local.
    std::vector<bool> pending;
    std::size_t statements, inputs, parameters, state, tensors;
  };

  Body(Sketch& sketch, const Style& style, Evaluator& evaluator);

  const Style& style() const { return style_; }
  const Sketch& sketch() const { return sketch_; }
  const Block& statements() const { return function_.body; }
  /// In the order of their definitions. A local keeps its address until it is rolled back.
  const std::deque<Local>& locals() const { return locals_; }
  const Local& local(const Argument& variable) const;

  /// A new parameter or piece of state.
  const Local& add_input(const Recipe& recipe);
  const Local& add_input(const Scalar& scalar);

  bool views_input(const Local& local) const { return frame_.views_input(*local.value); }
  /// Whether a write to it is defined, and unlikely to spoil a backward.
  bool is_writable(const Local& local) const;

  /// Runs a statement that writes nothing, without keeping it.
  Trial preview(const Statement& statement) { return frame_.run(statement); }
  /// Runs the statement and, if that succeeds, names its results and keeps it.
  bool append(Statement statement);
  /// Ends the function with a statement that raises, and that would have had one result.
  void append_raising(Statement statement);

  /// Rolling back undoes new inputs, and statements that wrote nothing.
  Checkpoint checkpoint() const;
  void roll_back(const Checkpoint& checkpoint);

  /// Returns every result that would otherwise go unchecked.
  void finish();

 private:
  std::string unused_name(std::initializer_list<const char*> names) const;
  const Local& declare(Input input, EagerValue value);
  std::string next_result_name() const;
  void note_effects(const Statement& statement, const std::vector<EagerValue>& results);

  Sketch& sketch_;
  const Style& style_;
  Evaluator& evaluator_;
  Function& function_;
  Frame frame_;
  std::deque<Local> locals_;
  /// Storages that a backward may read.
  std::set<std::size_t> saved_;
};

}  // namespace conformance
