#pragma once

#include <map>
#include <span>
#include <string>
#include <utility>

#include "corpus/notation/syntax.h"
#include "program/statement.h"

namespace conformance::notation {

/// What a variable is taken to hold. It decides whether `a + b` is PyTorch's or Python's.
enum class Sort { Tensor, Number, Collection, Helper };

/// Flattens expressions into statements, each with the spelling in which it was written.
class ExpressionBuilder {
 public:
  /// Gives a name in the text a variable of its own, which it returns.
  std::string declare(const std::string& wish, Sort sort);
  Sort sort_of(const Argument& argument) const;
  Sort sort_of(const Statement& statement) const;

  Argument value(const Expression& expression);
  Argument::List values(std::span<const Expression> expressions);
  /// The statement that finishes computing `expression`. Those before it have been added.
  Statement statement(const Expression& expression);
  Statement operation(const std::string& symbol, Argument::List operands) const;

  void add(Statement statement);
  /// Adds the statement with one result, which it returns.
  Argument emit(Statement statement);

  /// Where statements go, and the idiom that they get.
  Block block;
  Idiom idiom = Idiom::Plain;
  /// The variable that each name in the text stands for now.
  std::map<std::string, std::string> variables;
  /// Likewise by the names of a helper and one of its parameters.
  std::map<std::pair<std::string, std::string>, std::string> parameters;

 private:
  std::string fresh_name(const std::string& wish, Sort sort);
  Argument named_value(const std::string& name) const;
  bool has_tensor(const Argument::List& operands) const;
  Statement classified(Statement statement) const;
  Statement call(const Expression& expression);
  Statement subscript(const Expression& expression);
  Statement select(const Expression& expression, Argument base);

  std::map<std::string, Sort> sorts_;
};

}  // namespace conformance::notation
