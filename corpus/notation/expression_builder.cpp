#include "corpus/notation/expression_builder.h"

#include <algorithm>
#include <optional>
#include <span>

#include <fmt/format.h>

#include "program/catalogue.h"
#include "program/error.h"
#include "program/flow/calculation.h"
#include "program/flow/construct.h"
#include "program/python/content_flow.h"
#include "program/python/idioms.h"

namespace conformance::notation {
namespace {

using Kind = Expression::Kind;

std::string operator_name(const std::string& symbol, std::size_t operands) {
  static const std::map<std::string, std::string> binary = {
      {"+", "add"},        {"-", "sub"},    {"*", "mul"},         {"/", "div"},
      {"**", "pow"},       {"@", "matmul"}, {"%", "remainder"},   {"//", "floor_divide"},
      {"==", "eq"},        {"!=", "ne"},    {"<", "lt"},          {"<=", "le"},
      {">", "gt"},         {">=", "ge"},    {"&", "bitwise_and"}, {"|", "bitwise_or"},
      {"^", "bitwise_xor"}};
  if (operands == 2) return binary.at(symbol);
  return symbol == "-" ? "neg" : "bitwise_not";
}

bool is_whole_slice(const Expression& item) {
  return item.kind == Kind::Slice && item.parts[0].is_name("None") &&
         item.parts[1].is_name("None") && item.parts[2].number == Scalar(1);
}

Calculation calculation_for(const std::string& symbol, std::size_t operands) {
  for (const Calculation calculation : enumerators<Calculation>()) {
    if (symbol_of(calculation) == symbol && is_unary(calculation) == (operands == 1)) {
      return calculation;
    }
  }
  throw UserError(fmt::format("'{}' does not apply to plain numbers", symbol));
}

}  // namespace

std::string ExpressionBuilder::declare(const std::string& wish, Sort sort) {
  return variables[wish] = fresh_name(wish, sort);
}

std::string ExpressionBuilder::fresh_name(const std::string& wish, Sort sort) {
  std::string name = wish;
  for (int suffix = 1; !sorts_.emplace(name, sort).second; ++suffix) {
    name = wish + std::to_string(suffix);
  }
  return name;
}

void ExpressionBuilder::add(Statement statement) {
  if (std::ranges::count(idioms_of(statement), idiom) > 0) statement.idiom = idiom;
  block.push_back(std::move(statement));
}

Argument ExpressionBuilder::emit(Statement statement) {
  statement.results = {fresh_name("t", sort_of(statement))};
  add(std::move(statement));
  return variable(block.back().results[0]);
}

Sort ExpressionBuilder::sort_of(const Argument& argument) const {
  if (const auto* read = argument.as<Variable>()) return sorts_.at(read->name);
  return argument.as<Argument::List>() ? Sort::Collection : Sort::Number;
}

Sort ExpressionBuilder::sort_of(const Statement& statement) const {
  switch (construct_of(statement)) {
    case Construct::Operator: return returns_number(statement.op) ? Sort::Number : Sort::Tensor;
    case Construct::Let: return sort_of(statement.arguments[0]);
    case Construct::Tuple:
    case Construct::List:
    case Construct::Dict: return Sort::Collection;
    case Construct::GetItem:
    case Construct::Unpack:
    case Construct::Call:
    case Construct::Combine: return Sort::Tensor;
    default: return Sort::Number;
  }
}

Argument ExpressionBuilder::value(const Expression& expression) {
  switch (expression.kind) {
    case Kind::Name: return named_value(expression.text);
    case Kind::Number: return literal(expression.number);
    case Kind::String: return {expression.text};
    case Kind::List: return {values(expression.parts)};
    default: return emit(statement(expression));
  }
}

Argument::List ExpressionBuilder::values(std::span<const Expression> expressions) {
  Argument::List items;
  for (const Expression& item : expressions) items.push_back(value(item));
  return items;
}

Argument ExpressionBuilder::named_value(const std::string& name) const {
  if (const auto found = variables.find(name); found != variables.end()) {
    return variable(found->second);
  }
  if (name == "None") return {};
  if (const auto dtype = parse_enum<DType>(name)) return {*dtype};
  if (const auto format = parse_enum<MemoryFormat>(name)) return {*format};
  throw UserError(fmt::format("'{}' is not defined", name));
}

Statement ExpressionBuilder::statement(const Expression& expression) {
  switch (expression.kind) {
    case Kind::Call: return call(expression);
    case Kind::Subscript: return subscript(expression);
    case Kind::Attribute:
      return classified({{}, expression.text, {value(expression.parts[0])}, {}, Spelling::Method});
    case Kind::Operator: return operation(expression.text, values(expression.parts));
    case Kind::List:
      return make_statement(expression.text == "(" ? Construct::Tuple : Construct::List,
                            values(expression.parts));
    case Kind::Name:
    case Kind::Number: return make_statement(Construct::Let, {value(expression)});
    default: throw UserError("expected an operation");
  }
}

Statement ExpressionBuilder::operation(const std::string& symbol, Argument::List operands) const {
  const bool is_logical = symbol == "not" || symbol == "and" || symbol == "or";
  if (is_logical || !has_tensor(operands)) {
    const Calculation calculation = calculation_for(symbol, operands.size());
    return make_statement(calculation, std::move(operands));
  }
  return {{}, operator_name(symbol, operands.size()), std::move(operands), {}, Spelling::Operator};
}

bool ExpressionBuilder::has_tensor(const Argument::List& operands) const {
  return std::ranges::any_of(
      operands, [&](const Argument& operand) { return sort_of(operand) == Sort::Tensor; });
}

/// Python's own, if the name is a construct's and no operator of that name fits.
Statement ExpressionBuilder::classified(Statement statement) const {
  const std::string name = "py." + (statement.op == "_check" ? "check" : statement.op);
  const ConstructRow* row = find_construct(name);
  if (row && (find_operator(statement.op) == nullptr || !has_tensor(statement.arguments))) {
    statement.op = name;
  }
  return statement;
}

Statement ExpressionBuilder::call(const Expression& expression) {
  const Expression& callee = expression.parts[0];
  Statement result{.op = dotted_name(callee)};
  const auto owner = variables.find(result.op.substr(0, result.op.find('.')));
  if (callee.kind == Kind::Attribute && (result.op.empty() || owner != variables.end())) {
    result = {{}, callee.text, {value(callee.parts[0])}, {}, Spelling::Method};
  } else if (owner != variables.end() && sorts_.at(owner->second) == Sort::Helper) {
    result = make_statement(Construct::Call, {variable(owner->second)});
  }
  for (const Expression& argument : std::span(expression.parts).subspan(1)) {
    if (argument.kind != Kind::Keyword) {
      result.arguments.push_back(value(argument));
      continue;
    }
    const auto renamed = parameters.find({dotted_name(callee), argument.text});
    result.keywords.push_back(
        {renamed == parameters.end() ? argument.text : renamed->second, value(argument.parts[0])});
  }
  return classified(std::move(result));
}

Statement ExpressionBuilder::subscript(const Expression& expression) {
  const Expression& owner = expression.parts[0];
  const auto items = std::span(expression.parts).subspan(1);
  if (owner.kind == Kind::Attribute && owner.text == "shape" && items.size() == 1) {
    Statement size = make_statement(Construct::Size, {value(owner.parts[0]), value(items[0])});
    size.spelling = Spelling::Operator;
    return size;
  }
  Argument base = value(owner);
  if (sort_of(base) != Sort::Collection || items.size() != 1) {
    return select(expression, std::move(base));
  }
  return make_statement(Construct::GetItem, {std::move(base), value(items[0])});
}

Statement ExpressionBuilder::select(const Expression& expression, Argument base) {
  const auto items = std::span(expression.parts).subspan(1);
  std::optional<Statement> last;
  std::int64_t axis = 0;
  for (std::size_t position = 0; position < items.size(); ++position) {
    const Expression& item = items[position];
    if (item.is_name("...")) {
      axis = static_cast<std::int64_t>(position + 1) - std::ssize(items);
      continue;
    }
    if (!is_whole_slice(item)) {
      if (last) base = emit(*std::move(last));
      const bool is_slice = item.kind == Kind::Slice;
      last = {{}, is_slice ? "slice" : "select", {base, literal(axis)}, {}, Spelling::Operator};
      for (const Expression& part : is_slice ? std::span(item.parts) : std::span(&item, 1)) {
        last->arguments.push_back(value(part));
      }
    }
    // Selecting removes an axis, which renumbers the later ones unless they count from the end.
    if (item.kind == Kind::Slice || axis < 0) ++axis;
  }
  if (!last) throw UserError("the subscript selects nothing");
  return *std::move(last);
}

}  // namespace conformance::notation
