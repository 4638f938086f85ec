#pragma once

#include <set>
#include <string>
#include <vector>

#include "corpus/notation/expression_builder.h"
#include "program/program.h"

namespace conformance::notation {

/// Builds a function from the lines under its `def`.
class FunctionBuilder {
 public:
  /// `header` is what follows `def`. The function can read `state`.
  FunctionBuilder(const Expression& header, const std::vector<State>& state);

  void add(const Line& line);
  Function finish();

 private:
  /// A compound statement whose last block is being written.
  struct Open {
    std::size_t indent = 0;
    Statement statement;
    std::size_t block = 0;
    /// As they were before it.
    Block outer;
    std::map<std::string, std::string> variables;
    /// For a helper, the names that it declares `global` or `nonlocal`.
    std::set<std::string> shared;
  };

  void open(const Line& line, Statement statement, std::size_t block = 0);
  void close();
  void add_header(const Line& line);
  void add_clause(const Line& line);
  void add_helper(const Line& line);
  void add_command(const Line& line);
  void add_return(const Line& line);
  void add_expression(const Expression& expression);
  void update(const Line& line);
  void assign(const std::vector<Expression>& targets, Statement computed);
  /// Whether assigning to the name changes a variable that exists, and does not make a new one.
  bool rebinds(const std::string& name) const;
  Open* innermost_helper();

  Function function_;
  ExpressionBuilder expressions_;
  std::vector<Open> open_;
  std::set<std::string> state_;
  bool has_helper_ = false;
};

}  // namespace conformance::notation
