#include "corpus/notation/function_builder.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "program/error.h"
#include "program/flow/construct.h"

namespace conformance::notation {
namespace {

using Kind = Expression::Kind;

const Expression& only(const std::vector<Expression>& expressions) {
  if (expressions.size() != 1) throw UserError("expected one expression");
  return expressions[0];
}

const std::string& name_in(const Expression& expression) {
  if (expression.kind != Kind::Name) throw UserError("only a name can be assigned; use copy_");
  return expression.text;
}

std::span<const Expression> parameters_of(const Expression& header) {
  const auto is_parameter = [](const Expression& part) {
    return part.kind == Kind::Name || part.kind == Kind::Annotation || part.kind == Kind::Keyword;
  };
  if (header.kind != Kind::Call || !std::ranges::all_of(header.parts, is_parameter)) {
    throw UserError("expected `def NAME(PARAMETER, ...):`");
  }
  return std::span(header.parts).subspan(1);
}

Sort annotated_sort(const Expression& parameter) {
  if (parameter.kind != Kind::Annotation) return Sort::Tensor;
  const std::string& type = parameter.parts[0].text;
  if (parse_enum<Category>(type)) return Sort::Number;
  if (type == "tuple" || type == "list" || type == "dict") return Sort::Collection;
  throw UserError("a parameter can be marked bool, int, float, complex, tuple, list or dict");
}

/// `ValueError` or `ValueError(...)`.
Argument exception_class(const Expression& expression) {
  return {expression.kind == Kind::Call ? expression.parts[0].text : expression.text};
}

bool calls(const Expression& expression, std::string_view name) {
  return expression.kind == Kind::Call && expression.parts.size() == 2 &&
         expression.parts[0].is_name(name);
}

}  // namespace

FunctionBuilder::FunctionBuilder(const Expression& header, const std::vector<State>& state) {
  for (const State& piece : state) {
    state_.insert(
        expressions_.declare(piece.name, piece.initial.as<Scalar>() ? Sort::Number : Sort::Tensor));
  }
  for (const Expression& parameter : parameters_of(header)) {
    if (parameter.kind == Kind::Keyword) throw UserError("only a helper can have defaults");
    function_.parameters.push_back(expressions_.declare(parameter.text, annotated_sort(parameter)));
  }
  function_.name = header.parts[0].text;
}

Function FunctionBuilder::finish() {
  while (!open_.empty()) close();
  function_.body = std::move(expressions_.block);
  return std::move(function_);
}

void FunctionBuilder::add(const Line& line) {
  if (!function_.returns.empty()) throw UserError("the function has already returned");
  while (!open_.empty() && line.indent <= open_.back().indent) close();
  const std::string& symbol = line.symbol;
  if (symbol.empty()) return add_expression(only(line.values));
  if (symbol.ends_with('=')) return update(line);
  if (symbol == "return") return add_return(line);
  if (symbol == "def") return add_helper(line);
  if (symbol == "else" || symbol == "except" || symbol == "finally") return add_clause(line);
  const bool is_header =
      symbol == "if" || symbol == "for" || symbol == "while" || symbol == "with" || symbol == "try";
  return is_header ? add_header(line) : add_command(line);
}

void FunctionBuilder::open(const Line& line, Statement statement, std::size_t block) {
  statement.blocks.resize(std::max(statement.blocks.size(), block + 1));
  open_.push_back({line.indent, std::move(statement), block, std::exchange(expressions_.block, {}),
                   expressions_.variables});
}

void FunctionBuilder::close() {
  Open& last = open_.back();
  last.statement.blocks[last.block] = std::exchange(expressions_.block, std::move(last.outer));
  if (!is_mode_block(last.statement)) expressions_.variables = std::move(last.variables);
  expressions_.add(std::move(last.statement));
  open_.pop_back();
}

void FunctionBuilder::add_header(const Line& line) {
  if (line.symbol == "try") return open(line, make_statement(Construct::Try, {{}}, {{}, {}, {}}));
  const Expression& subject = only(line.values);
  if (line.symbol == "with") {
    Statement mode = expressions_.statement(subject);
    mode.blocks = {{}};
    if (!is_mode_block(mode)) throw UserError("expected a grad mode or autocast after `with`");
    return open(line, std::move(mode));
  }
  if (line.symbol == "for") {
    const bool counts = calls(subject, "range");
    open(line,
         make_statement(Construct::For, {expressions_.value(counts ? subject.parts[1] : subject)}));
    open_.back().statement.results = {
        expressions_.declare(name_in(only(line.targets)), counts ? Sort::Number : Sort::Tensor)};
    return;
  }
  if (line.symbol == "while" && subject.kind != Kind::Name && subject.kind != Kind::Number) {
    throw UserError("expected a name or True after `while`");
  }
  open(line, make_statement(line.symbol == "if" ? Construct::If : Construct::While,
                            {expressions_.value(subject)}));
}

void FunctionBuilder::add_clause(const Line& line) {
  Block& block = expressions_.block;
  const Construct wanted = line.symbol == "else" ? Construct::If : Construct::Try;
  if (block.empty() || construct_of(block.back()) != wanted) {
    throw UserError(fmt::format("unexpected `{}`", line.symbol));
  }
  Statement statement = std::move(block.back());
  block.pop_back();
  const std::size_t position = line.symbol == "finally" ? 2 : 1;
  if (position < statement.blocks.size() && !statement.blocks[position].empty()) {
    throw UserError(fmt::format("a second `{}`", line.symbol));
  }
  if (line.symbol == "except") statement.arguments = {exception_class(only(line.values))};
  open(line, std::move(statement), position);
}

void FunctionBuilder::add_helper(const Line& line) {
  const Expression& header = only(line.values);
  const std::span<const Expression> parameters = parameters_of(header);
  const std::string& name = header.parts[0].text;
  std::map<std::string, Argument> defaults;
  for (const Expression& parameter : parameters) {
    if (parameter.kind != Kind::Keyword) continue;
    defaults[parameter.text] = expressions_.value(parameter.parts[0]);
  }
  Statement definition = make_statement(Construct::Def);
  definition.results = {expressions_.declare(name, Sort::Helper)};
  open(line, std::move(definition));
  has_helper_ = true;
  Statement& opened = open_.back().statement;
  for (const Expression& parameter : parameters) {
    const auto usual = defaults.find(parameter.text);
    const std::string& own = opened.results.emplace_back(expressions_.declare(
        parameter.text,
        usual == defaults.end() ? annotated_sort(parameter) : expressions_.sort_of(usual->second)));
    expressions_.parameters[{name, parameter.text}] = own;
    if (usual != defaults.end()) opened.keywords.push_back({own, usual->second});
  }
}

FunctionBuilder::Open* FunctionBuilder::innermost_helper() {
  for (Open& entry : open_ | std::views::reverse) {
    if (construct_of(entry.statement) == Construct::Def) return &entry;
  }
  return nullptr;
}

void FunctionBuilder::add_command(const Line& line) {
  if (line.symbol == "global" || line.symbol == "nonlocal") {
    Open* helper = innermost_helper();
    for (const Expression& name : line.values) {
      if (helper) helper->shared.insert(name_in(name));
    }
  } else if (line.symbol == "raise") {
    expressions_.add(make_statement(Construct::Raise, {exception_class(only(line.values))}));
  } else if (line.symbol != "pass") {
    expressions_.add({.op = "py." + line.symbol, .arguments = expressions_.values(line.values)});
  }
}

void FunctionBuilder::add_return(const Line& line) {
  const bool is_tuple = line.values.size() == 1 && line.values[0].kind == Kind::List;
  Argument::List results = expressions_.values(is_tuple ? line.values[0].parts : line.values);
  if (!open_.empty())
    return expressions_.add(make_statement(Construct::Return, std::move(results)));
  for (const Argument& result : results) {
    if (!result.as<Variable>()) throw UserError("a function cannot return a constant");
    function_.returns.push_back(result.as<Variable>()->name);
  }
}

void FunctionBuilder::add_expression(const Expression& expression) {
  if (!calls(expression, "idiom")) return expressions_.add(expressions_.statement(expression));
  const std::optional<Idiom> idiom = parse_enum<Idiom>(expression.parts[1].text);
  if (!idiom) throw UserError(fmt::format("there is no idiom '{}'", expression.parts[1].text));
  expressions_.idiom = *idiom;
}

void FunctionBuilder::update(const Line& line) {
  const Expression& source = only(line.values);
  const Expression& target = line.targets.at(0);
  if (line.symbol != "=") {
    Statement result =
        expressions_.operation(line.symbol.substr(0, line.symbol.size() - 1),
                               {expressions_.value(target), expressions_.value(source)});
    if (!result.is_operator()) return assign(line.targets, std::move(result));
    result.op += '_';
    return expressions_.add(std::move(result));
  }
  if (target.kind == Kind::Subscript && target.parts.size() == 2 && line.targets.size() == 1 &&
      expressions_.sort_of(expressions_.value(target.parts[0])) == Sort::Collection) {
    Argument::List arguments = expressions_.values(target.parts);
    arguments.push_back(expressions_.value(source));
    return expressions_.add(make_statement(Construct::SetItem, std::move(arguments)));
  }
  Statement computed = expressions_.statement(source);
  if (line.targets.size() > 1 && expressions_.sort_of(computed) == Sort::Collection) {
    computed = make_statement(Construct::Unpack, {expressions_.emit(std::move(computed))});
  }
  assign(line.targets, std::move(computed));
}

bool FunctionBuilder::rebinds(const std::string& name) const {
  const auto found = expressions_.variables.find(name);
  if (found == expressions_.variables.end()) return false;
  for (const Open& entry : open_ | std::views::reverse) {
    if (construct_of(entry.statement) != Construct::Def) continue;
    const auto outer = entry.variables.find(name);
    return entry.shared.contains(name) || outer == entry.variables.end() ||
           outer->second != found->second;
  }
  // Straight-line code needs no rebinding, unless a helper is to see the change.
  return !open_.empty() || has_helper_ || state_.contains(found->second);
}

void FunctionBuilder::assign(const std::vector<Expression>& targets, Statement computed) {
  const Sort sort = expressions_.sort_of(computed);
  Block rebindings;
  for (const Expression& target : targets) {
    const std::string& name = name_in(target);
    const std::string old = rebinds(name) ? expressions_.variables.at(name) : "";
    const std::string& result = computed.results.emplace_back(expressions_.declare(name, sort));
    if (old.empty()) continue;
    expressions_.variables[name] = old;
    rebindings.push_back(make_statement(Construct::Set, {variable(old), variable(result)}));
  }
  expressions_.add(std::move(computed));
  for (Statement& rebinding : rebindings) expressions_.add(std::move(rebinding));
}

}  // namespace conformance::notation
