#include "program/python/constructs.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/catalogue.h"
#include "program/error.h"
#include "program/flow/calculation.h"
#include "program/flow/construct.h"
#include "program/python/literals.h"

namespace conformance {
namespace {

/// The expression in parentheses, if an operator beside it could take it apart.
std::string tight(const std::string& text) {
  int depth = 0;
  for (const char letter : text) {
    depth += (letter == '(' || letter == '[') - (letter == ')' || letter == ']');
    if (depth == 0 && (letter == ' ' || letter == '-' || letter == '~')) return "(" + text + ")";
  }
  return text;
}

std::string member(const std::string& owner, std::string_view name) {
  const bool is_numeral = '0' <= owner.front() && owner.front() <= '9';
  return fmt::format("{}.{}", is_numeral ? "(" + owner + ")" : tight(owner), name);
}

std::string calculation(const Statement& statement, const Lines& operands,
                        const ModuleScope& module) {
  const Calculation what = calculation_of(statement);
  const std::string name(name_of(what));
  const std::string_view symbol = symbol_of(what);
  if (what == Calculation::Conjugate) return member(operands[0], "conjugate()");
  if (what >= Calculation::Real) return member(operands[0], name);
  if (symbol.empty()) return fmt::format("{}({})", module.builtin(name), fmt::join(operands, ", "));
  if (!is_unary(what)) {
    return fmt::format("{} {} {}", tight(operands[0]), symbol, tight(operands[1]));
  }
  return (what == Calculation::Not ? "not " : "-") + tight(operands[0]);
}

std::string code_of(const Statement& statement, const PythonScope& scope,
                    const ModuleScope& module) {
  const Lines operands = scope.expressions_of(statement.arguments);
  std::string all = comma_separated(operands);
  const std::string_view name = find_construct(statement.op)->name;
  switch (construct_of(statement)) {
    using enum Construct;
    case Let:
    case Unpack: return all;
    case Set: return operands[0] + " = " + operands[1];
    case Calculate: return calculation(statement, operands, module);
    case IsComplex:
    case IsFloatingPoint:
    case Numel:
      if (statement.spelling == Spelling::Function) return fmt::format("torch.{}({})", name, all);
      [[fallthrough]];
    case Dim: return member(all, name) + "()";
    case Size:
      return statement.spelling == Spelling::Operator
                 ? fmt::format("{}[{}]", member(operands[0], "shape"), operands[1])
                 : fmt::format("{}({})", member(operands[0], name), operands[1]);
    case DTypeOf: return member(all, name);
    case PromoteTypes:
    case IsGradEnabled:
    case SetGradEnabled: return fmt::format("torch.{}({})", name, all);
    case Tuple: return python_tuple(operands);
    case List: return "[" + all + "]";
    case Dict: return scope.keywords(statement);
    case Len: return fmt::format("{}({})", module.builtin("len"), all);
    case GetItem: return fmt::format("{}[{}]", operands[0], operands[1]);
    case SetItem: return fmt::format("{}[{}] = {}", operands[0], operands[1], operands[2]);
    case Append: return fmt::format("{}.append({})", operands[0], operands[1]);
    case Construct::Call:
      if (name == "checkpoint") {
        return scope.call(
            "torch.utils.checkpoint.checkpoint", statement.arguments,
            {.keywords = {{"use_reentrant", literal(false)}}, .idiom = statement.idiom});
      }
      return scope.call(operands[0], std::span(statement.arguments).subspan(1), statement);
    case Break:
    case Continue:
    case Return:
    case Assert: return fmt::format("{}{}{}", name, all.empty() ? "" : " ", all);
    case Check: return fmt::format("torch._check({})", all);
    case Raise:
      return fmt::format(R"(raise {}("on purpose"))",
                         module.builtin(*statement.arguments[0].as<std::string>()));
    case GraphBreak: return "torch._dynamo.graph_break()";
    default: throw InternalError(statement.op + " is not a simple statement");
  }
}

/// Whether it makes a tensor out of none. `torch.ops.aten` ignores the default device, and Dynamo
/// loses it for some functions, so on a GPU such a statement names it.
bool is_factory(const Statement& statement, const PythonScope& scope) {
  const Operator* row = find_operator(statement.op);
  const bool may_be = row == nullptr || row->group == Group::Creation ||
                      row->group == Group::Random || row->group == Group::Other;
  const auto is_number = [&](const std::string& name) { return scope.scalars.contains(name); };
  return may_be && !statement.keyword("device") &&
         std::ranges::all_of(operands(statement), is_number);
}

}  // namespace

PythonStatement python_simple_statement(const Statement& statement, const PythonScope& scope,
                                        const ModuleScope& module) {
  if (statement.is_operator() && module.device != "cpu" && is_factory(statement, scope)) {
    Statement placed = statement;
    placed.keywords.push_back({"device", {module.device}});
    return python_statement(placed, scope);
  }
  if (statement.is_operator()) return python_statement(statement, scope);
  const std::vector<std::string>& results = statement.results;
  return {results.size() == 1 && construct_of(statement) == Construct::Unpack
              ? python_tuple(results)
              : comma_separated(results),
          code_of(statement, scope, module)};
}

std::string python_mode(const Statement& statement, const PythonScope& scope,
                        const ModuleScope& module) {
  const std::string_view name = find_construct(statement.op)->name;
  if (statement.arguments.empty()) return fmt::format("torch.{}()", name);
  const std::string argument = scope.expression(statement.arguments[0]);
  if (construct_of(statement) != Construct::Autocast) {
    return fmt::format("torch.{}({})", name, argument);
  }
  return fmt::format("torch.autocast({}, {})", python_string(module.device),
                     statement.arguments[0].as<None>() ? "enabled=False" : "dtype=" + argument);
}

}  // namespace conformance
