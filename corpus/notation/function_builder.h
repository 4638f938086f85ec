#pragma once

#include <map>
#include <set>
#include <string>

#include "corpus/notation/syntax.h"
#include "program/program.h"

namespace conformance::notation {

/// Flattens a `def` into statements, each with the spelling in which it was written.
class FunctionBuilder {
 public:
  /// `header` is what follows `def`. The function can read `state`.
  FunctionBuilder(const Expression& header, const std::vector<State>& state);

  void add(const Line& line);
  const Function& function() const { return function_; }

 private:
  Argument value(const Expression& expression);
  Argument named_value(const std::string& name) const;

  /// The statement that finishes computing `expression`. Those before it have been added.
  Statement statement(const Expression& expression);
  Statement call(const Expression& expression);
  Statement subscript(const Expression& expression);

  /// Adds the statement with one result, which it returns.
  Argument emit(Statement statement);
  void assign(const std::vector<Expression>& targets, const Expression& source);
  std::string fresh_name(const std::string& wish);

  Function function_;
  /// The variable that each name in the text stands for now. A variable is assigned only once.
  std::map<std::string, std::string> variables_;
  std::set<std::string> taken_;
};

}  // namespace conformance::notation
