#include "corpus/notation/function_builder.h"

#include <algorithm>
#include <optional>
#include <span>

#include <fmt/format.h>

#include "program/error.h"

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

}  // namespace

FunctionBuilder::FunctionBuilder(const Expression& header, const std::vector<State>& state) {
  const auto is_name = [](const Expression& part) { return part.kind == Kind::Name; };
  if (header.kind != Kind::Call || !std::ranges::all_of(header.parts, is_name)) {
    throw UserError("expected `def NAME(PARAMETER, ...):`");
  }
  for (const State& piece : state) variables_[piece.name] = fresh_name(piece.name);
  function_.name = header.parts[0].text;
  for (const Expression& parameter : std::span(header.parts).subspan(1)) {
    function_.parameters.push_back(variables_[parameter.text] = fresh_name(parameter.text));
  }
}

void FunctionBuilder::add(const Line& line) {
  if (!function_.returns.empty()) throw UserError("the function has already returned");
  if (line.symbol == "return") {
    const bool is_tuple = line.values.size() == 1 && line.values[0].kind == Kind::List;
    for (const Expression& item : is_tuple ? line.values[0].parts : line.values) {
      const Argument result = value(item);
      if (!result.as<Variable>()) throw UserError("a function cannot return a constant");
      function_.returns.push_back(result.as<Variable>()->name);
    }
    return;
  }
  if (line.symbol == "def" || line.values.size() != 1) throw UserError("expected one expression");
  if (line.symbol.empty()) {
    function_.body.push_back(statement(line.values[0]));
  } else if (line.symbol == "=") {
    assign(line.targets, line.values[0]);
  } else {
    const std::string op = operator_name(line.symbol.substr(0, line.symbol.size() - 1), 2) + "_";
    std::vector<Argument> operands = {value(line.targets.at(0)), value(line.values[0])};
    function_.body.push_back({{}, op, std::move(operands), {}, Spelling::Operator});
  }
}

void FunctionBuilder::assign(const std::vector<Expression>& targets, const Expression& source) {
  Statement computed = statement(source);
  for (const Expression& target : targets) {
    if (target.kind != Kind::Name) throw UserError("only a name can be assigned; use copy_");
    computed.results.push_back(variables_[target.text] = fresh_name(target.text));
  }
  function_.body.push_back(std::move(computed));
}

Argument FunctionBuilder::value(const Expression& expression) {
  switch (expression.kind) {
    case Kind::Name: return named_value(expression.text);
    case Kind::Number: return literal(expression.number);
    case Kind::String: return {expression.text};
    case Kind::List: {
      Argument::List items;
      for (const Expression& item : expression.parts) items.push_back(value(item));
      return {std::move(items)};
    }
    default: return emit(statement(expression));
  }
}

Argument FunctionBuilder::named_value(const std::string& name) const {
  if (const auto found = variables_.find(name); found != variables_.end()) {
    return variable(found->second);
  }
  if (name == "None") return {};
  if (const auto dtype = parse_enum<DType>(name)) return {*dtype};
  if (const auto format = parse_enum<MemoryFormat>(name)) return {*format};
  throw UserError(fmt::format("'{}' is not defined", name));
}

Statement FunctionBuilder::statement(const Expression& expression) {
  switch (expression.kind) {
    case Kind::Call: return call(expression);
    case Kind::Subscript: return subscript(expression);
    case Kind::Attribute:
      return {{}, expression.text, {value(expression.parts[0])}, {}, Spelling::Method};
    case Kind::Operator: {
      Statement result{.op = operator_name(expression.text, expression.parts.size()),
                       .spelling = Spelling::Operator};
      for (const Expression& operand : expression.parts) result.arguments.push_back(value(operand));
      return result;
    }
    default: throw UserError("expected an operation");
  }
}

Statement FunctionBuilder::call(const Expression& expression) {
  const Expression& callee = expression.parts[0];
  Statement result{.op = dotted_name(callee)};
  const bool on_value =
      result.op.empty() || variables_.contains(result.op.substr(0, result.op.find('.')));
  if (callee.kind == Kind::Attribute && on_value) {
    result = statement(callee);
  }
  for (const Expression& argument : std::span(expression.parts).subspan(1)) {
    if (argument.kind == Kind::Keyword) {
      result.keywords.push_back({argument.text, value(argument.parts[0])});
    } else {
      result.arguments.push_back(value(argument));
    }
  }
  return result;
}

Statement FunctionBuilder::subscript(const Expression& expression) {
  Argument base = value(expression.parts[0]);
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

Argument FunctionBuilder::emit(Statement statement) {
  statement.results = {fresh_name("t")};
  function_.body.push_back(std::move(statement));
  return variable(function_.body.back().results[0]);
}

std::string FunctionBuilder::fresh_name(const std::string& wish) {
  std::string name = wish;
  for (int suffix = 1; !taken_.insert(name).second; ++suffix) name = wish + std::to_string(suffix);
  return name;
}

}  // namespace conformance::notation
