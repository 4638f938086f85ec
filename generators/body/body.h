#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>

#include "generators/evaluation/frame.h"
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
    std::size_t statements, inputs, parameters, state, tensors, names;
  };

  Body(Sketch& sketch, const Style& style, Evaluator& evaluator);

  const Style& style() const { return style_; }
  Sketch& sketch() const { return sketch_; }
  const Block& statements() const { return function_.body; }
  /// In the order of their definitions. A local keeps its address until it is rolled back or its
  /// block ends.
  const std::list<Local>& locals() const { return locals_; }
  const Local& local(const Argument& variable) const;

  /// A new parameter or piece of state.
  const Local& add_input(const Recipe& recipe);
  const Local& add_input(const Scalar& scalar, bool as_state = false);

  bool views_input(const Local& local) const { return frame_->views_input(*local.value); }
  /// Whether a write to it is defined, and unlikely to spoil a backward.
  bool is_writable(const Local& local) const;

  /// Runs a statement that writes nothing, without keeping it.
  Trial preview(const Statement& statement) { return frame_->run(statement); }
  /// Runs the statement and, if that succeeds, names its results and keeps it.
  bool append(Statement statement);
  /// Keeps a result of the last statement from being read or returned.
  void hide(const std::string& name);
  /// Ends the function with a statement that raises, and that would have had one result.
  void append_raising(Statement statement);

  // Constructs are drafted on values that have the right types, but may come from a path that the
  // call does not take. `replay` then runs the function in earnest.

  /// `stem` with a number that no other name has.
  std::string new_name(std::string_view stem);
  Modes& modes() { return frame_->modes(); }
  /// Runs and keeps a construct whose results are named. Those that are tensors or numbers become
  /// locals.
  bool append_construct(Statement statement);
  /// Keeps a `def`, so that a construct that is run can use its helper.
  void append_helper(Statement definition);
  /// Keeps a statement without running it.
  void append_unseen(Statement statement) { function_.body.push_back(std::move(statement)); }
  /// A local for a name that will be bound to something like `value`.
  const Local& assume(const std::string& name, EagerValue value);
  const Local& assume(const std::string& name, const Scalar& value);
  void set_pending(const Local& local, bool pending);
  /// Takes away the statements that `fill` appends, and unless `exports` the locals that it makes.
  Block enclose(const std::function<void()>& fill, bool exports = false);
  /// Runs the whole function anew. If that fails, nothing may be done but to roll back and replay.
  bool replay();

  /// Rolling back undoes new inputs, and statements that wrote nothing.
  Checkpoint checkpoint() const;
  void roll_back(const Checkpoint& checkpoint);

  /// Returns every result that would otherwise go unchecked.
  void finish();

 private:
  std::string unused_name(std::initializer_list<const char*> names) const;
  const Local& declare(Input input);
  EagerValue create(const Argument& input);
  bool is_avoided(const Statement& statement);
  void note_effects(const Statement& statement, const std::vector<EagerValue>& results);

  Sketch& sketch_;
  const Style& style_;
  Evaluator& evaluator_;
  Function& function_;
  std::optional<Frame> frame_;
  std::list<Local> locals_;
  std::size_t names_ = 0;
};

}  // namespace conformance
