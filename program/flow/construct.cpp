#include "program/flow/construct.h"

#include <algorithm>

#include "program/error.h"
#include "program/flow/calculation.h"
#include "program/flow/combinator.h"

namespace conformance {
namespace {

using enum Construct;

constexpr std::string_view prefix = "py.";
constexpr Range none{0};
constexpr Range one{1};
constexpr Range two{2};
constexpr Range any{0, Range::many};
constexpr Range some{1, Range::many};
constexpr Range several{2, Range::many};

/// Results, arguments, blocks.
constexpr ConstructRow rows[] = {
    {Let, "let", one, one},
    {Set, "set", none, two},

    {IsComplex, "is_complex", one, one},
    {IsFloatingPoint, "is_floating_point", one, one},
    {Numel, "numel", one, one},
    {Dim, "dim", one, one},
    {Size, "size", one, two},
    {DTypeOf, "dtype", one, one},
    {PromoteTypes, "promote_types", one, two},
    {IsGradEnabled, "is_grad_enabled", one, none},

    {Tuple, "tuple", one, any},
    {List, "list", one, any},
    {Dict, "dict", one, none, none, true},
    {Len, "len", one, one},
    {GetItem, "getitem", one, two},
    {SetItem, "setitem", none, {3}},
    {Append, "append", none, two},
    {Unpack, "unpack", some, one},

    {If, "if", none, one, {1, 2}},
    {For, "for", one, one, one},
    {While, "while", none, one, one},
    {Break, "break"},
    {Continue, "continue"},
    {Def, "def", some, none, one, true},
    {Construct::Call, "call", any, some, none, true},
    {Construct::Call, "checkpoint", any, some},
    {Return, "return", none, any},

    {Combine, "cond", some, {3, Range::many}},
    {Combine, "while_loop", some, {3, Range::many}},
    {Combine, "scan", two, {3}, none, true},
    {Combine, "associative_scan", some, several, none, true},
    {Combine, "map", some, several},
    {Combine, "flex_attention", one, {4}, none, true},
    {Combine, "autograd_function", some, {3, Range::many}},
    {Combine, "custom_op", any, {3, Range::many}},
    {Combine, "vmap", some, several, none, true},
    {Combine, "grad", some, several},
    {Combine, "vjp", several, {3, Range::many}},
    {Combine, "jvp", two, {3, Range::many}},
    {Combine, "jacrev", one, two},
    {Combine, "jacfwd", one, two},
    {Combine, "gradients", some, {3, Range::many}, none, true},

    {NoGrad, "no_grad", none, none, one},
    {EnableGrad, "enable_grad", none, none, one},
    {SetGradEnabled, "set_grad_enabled", none, one, {0, 1}},
    {InferenceMode, "inference_mode", none, none, one},
    {Autocast, "autocast", none, one, one},

    {Assert, "assert", none, one},
    {Check, "check", none, one},
    {Raise, "raise", none, one},
    {Try, "try", none, one, {3}},
    {GraphBreak, "graph_break"},
};

}  // namespace

std::span<const ConstructRow> constructs() {
  static const std::vector<ConstructRow> all = [] {
    std::vector<ConstructRow> made(std::begin(rows), std::end(rows));
    for (const Calculation calculation : enumerators<Calculation>()) {
      made.push_back({Calculate, name_of(calculation), one, is_unary(calculation) ? one : two});
    }
    return made;
  }();
  return all;
}

const ConstructRow* find_construct(std::string_view op) {
  if (!op.starts_with(prefix)) return nullptr;
  const auto row = std::ranges::find(constructs(), op.substr(prefix.size()), &ConstructRow::name);
  return row == constructs().end() ? nullptr : &*row;
}

Construct construct_of(const Statement& statement) {
  if (statement.is_operator()) return Construct::Operator;
  if (const ConstructRow* row = find_construct(statement.op)) return row->construct;
  throw InternalError("there is no construct " + statement.op);
}

Statement make_statement(Construct construct, std::vector<Argument> arguments,
                         std::vector<Block> blocks) {
  const std::string_view name = std::ranges::find(rows, construct, &ConstructRow::construct)->name;
  return {.op = std::string(prefix).append(name),
          .arguments = std::move(arguments),
          .blocks = std::move(blocks)};
}

bool is_mode_block(const Statement& statement) {
  if (statement.blocks.empty()) return false;
  const Construct construct = construct_of(statement);
  return NoGrad <= construct && construct <= Autocast;
}

std::vector<std::string> exports(const Statement& statement) {
  if (statement.blocks.empty()) return statement.results;
  if (construct_of(statement) == Def) return {statement.results.front()};
  std::vector<std::string> names;
  if (!is_mode_block(statement)) return names;
  for (const Statement& inner : statement.blocks.front()) {
    std::ranges::move(exports(inner), std::back_inserter(names));
  }
  return names;
}

std::set<std::string> rebound_in(const Block& block) {
  std::set<std::string> names;
  for (const Statement* statement : statements_in(block)) {
    if (construct_of(*statement) != Set) continue;
    if (const auto* target = statement->arguments[0].as<Variable>()) names.insert(target->name);
  }
  return names;
}

std::set<std::string> constructs_in(const Function& function) {
  std::set<std::string> names;
  for (const Statement* statement : statements_in(function.body)) {
    if (statement->idiom != Idiom::Plain) names.emplace(name_of(statement->idiom));
    const Construct construct = construct_of(*statement);
    if (construct == Calculate) {
      names.emplace("scalar arithmetic");
    } else if (construct > Set && statement->op != "py.call" && construct != Return) {
      names.emplace(find_construct(statement->op)->name);
    }
  }
  // A combinator's helpers go without saying.
  if (!combinators_in(function).empty()) names.erase("def");
  return names;
}

bool is_straight_line(const Function& function) {
  return std::ranges::all_of(function.body, &Statement::is_operator);
}

bool sets_grad_mode(const Function& function) {
  return std::ranges::any_of(statements_in(function.body), [](const Statement* statement) {
    return construct_of(*statement) == SetGradEnabled && statement->blocks.empty();
  });
}

bool has_side_effects(const Program& program, const Function& function) {
  const auto is_state = [&](const std::string& name) { return find_named(program.state, name); };
  return std::ranges::any_of(function.body, mutates) || sets_grad_mode(function) ||
         std::ranges::any_of(rebound_in(function.body), is_state);
}

std::span<const std::string_view> exception_classes() {
  static constexpr std::string_view classes[] = {
      "Exception",    "AssertionError", "IndexError", "KeyError",         "OverflowError",
      "RuntimeError", "TypeError",      "ValueError", "ZeroDivisionError"};
  return classes;
}

}  // namespace conformance
