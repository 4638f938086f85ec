#pragma once

#include <map>
#include <string>
#include <vector>

#include "program/flow/machine.h"
#include "program/flow/objects.h"

namespace conformance {

/// Follows a function's control flow as Python would. It unrolls loops, inlines helpers and keeps
/// collections and modes to itself, and hands what is left to a machine. The reference, the
/// generator and the embedded compiler each have one.
///
/// A name that it has not bound, such as a parameter's, stands for the machine's variable of that
/// name. Names are unique in a function and no helper is recursive, so one table holds them all.
class Walker {
 public:
  /// After so many statements, a call may not start another iteration or helper.
  static constexpr int max_steps = 20'000;

  Walker(Machine& machine, Modes modes) : machine_(machine), modes_(modes) {}

  /// The statements must be valid. Throws PythonError, FormatLimit and what the machine throws.
  void run(const Block& block);
  void run(const Statement& statement);

  Modes& modes() { return modes_; }
  const Modes& modes() const { return modes_; }
  /// Whether a `try` is open. If the machine has thrown, whether one was then.
  bool is_trying() const { return open_tries_ > 0; }

  /// The statement's arguments as a machine knows them.
  Statement resolve(Statement statement) const;
  /// A machine's variable or a number. Throws FormatLimit if the name holds anything else.
  Argument value_of(const std::string& name) const;
  bool holds_value(const std::string& name) const;
  /// Unbinds a name whose definition has been taken back.
  void forget(const std::string& name) { bindings_.erase(name); }

 private:
  friend class Expansion;

  /// How a block ended.
  enum class Exit { End, Break, Continue, Return };

  Exit walk(const Block& block);
  Exit walk(const Statement& statement);
  void limit_steps();

  Object evaluate(const Argument& argument) const;
  Collection& collection(const Argument& argument) const;
  std::string tensor(const Argument& argument) const;
  /// The argument with a number's value in place of its variable.
  Argument constant(const Argument& argument) const;
  std::int64_t integer(const Argument& argument) const;
  DType dtype(const Argument& argument) const;
  bool truth(const Statement& statement) const;

  /// A name for a variable of the machine that the program has none for.
  std::string temporary();
  void define(const std::string& name, Object value);
  void define_all(const Statement& statement, const std::vector<Object>& values);
  /// Has `make` define a new variable of the machine for each of the statement's results.
  void delegate(const Statement& statement, const std::function<void(const Statement&)>& make);

  void rebind(const Statement& statement);
  void calculate(const Statement& statement);
  void measure(const Statement& statement);
  Object query(const Statement& statement) const;
  Object pack(const Statement& statement) const;
  void unpack(const Statement& statement);
  Exit loop(const Statement& statement, const std::function<bool()>& goes_on);
  Exit iterate(const Statement& statement);
  void define_helper(const Statement& statement);
  std::shared_ptr<const Helper> helper(const Argument& argument) const;
  /// Gives what the helper returns. There is a value for each of its parameters.
  std::vector<Object> invoke(const Helper& helper, std::vector<Object> values);
  void call(const Statement& statement);
  void combine(const Statement& statement);
  Exit enter_mode(const Statement& statement);
  Exit attempt(const Statement& statement);

  Machine& machine_;
  Modes modes_;
  std::map<std::string, Object, std::less<>> bindings_;
  std::vector<Object> returned_;
  int steps_ = 0;
  int temporaries_ = 0;
  int open_tries_ = 0;
};

}  // namespace conformance
