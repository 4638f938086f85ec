#include "program/python/blocks.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/flow/combinator.h"
#include "program/flow/construct.h"
#include "program/python/combinators.h"
#include "program/python/constructs.h"
#include "program/python/extensions.h"
#include "program/python/idioms.h"
#include "program/python/literals.h"

namespace conformance {
namespace {

using Names = std::set<std::string>;

/// The names that a `def`'s own statements bind anew and that they define, leaving out those of the
/// helpers within it.
void collect_bindings(const Block& block, Names& rebound, Names& defined) {
  for (const Statement& statement : block) {
    const Construct construct = construct_of(statement);
    defined.insert(statement.results.begin(), statement.results.end());
    if (construct == Construct::Set) rebound.insert(statement.arguments[0].as<Variable>()->name);
    if (construct == Construct::Def) continue;
    for (const Block& inner : statement.blocks) collect_bindings(inner, rebound, defined);
  }
}

/// Whether it evaluates its arguments once, before it does anything else.
bool takes_expressions(const Statement& statement) {
  switch (construct_of(statement)) {
    using enum Construct;
    case Calculate:
      return statement.op != "py.and" && statement.op != "py.or" && statement.idiom == Idiom::Plain;
    case Set:
    case Append:
    case If:
    case For:
    case Return:
    case Assert:
    case Check: return true;
    default: return false;
  }
}

/// Whether the block means the same as the body of a function.
bool is_self_contained(const Block& block) {
  return std::ranges::all_of(statements_in(block), [](const Statement* statement) {
    const Construct construct = construct_of(*statement);
    return construct != Construct::Break && construct != Construct::Continue &&
           construct != Construct::Return && construct != Construct::Def;
  });
}

class BodyPrinter {
 public:
  BodyPrinter(const Program& program, const Function& function, ModuleScope& module)
      : program_(program),
        function_(function),
        module_(module),
        scope_(python_scope(program, function)),
        rebound_(rebound_in(function.body)) {}

  Lines print() {
    // The last statement's code goes after `return`, if that alone reads it.
    Block body = function_.body;
    if (!function_.returns.empty()) body.push_back(returning(function_.returns));
    return definition_body(body, function_.parameters);
  }

 private:
  static Statement returning(const std::vector<std::string>& names) {
    Statement statement = make_statement(Construct::Return);
    for (const std::string& name : names) statement.arguments.push_back(variable(name));
    return statement;
  }

  std::size_t count_uses(const std::string& name) const {
    return count_reads(function_.body, name) + std::ranges::count(function_.returns, name);
  }

  Lines definition_body(const Block& body, std::span<const std::string> parameters) {
    Names rebound;
    Names defined(parameters.begin(), parameters.end());
    collect_bindings(body, rebound, defined);
    Lines lines;
    for (const std::string& name : rebound) {
      const State* state = find_named(program_.state, name);
      if (defined.contains(name) || (state && state->kind != StateKind::Global)) continue;
      lines.push_back((state ? "global " : "nonlocal ") + name);
    }
    const Names outer = scope_.state;
    for (const Statement* statement : operators_in(body)) {
      for (const std::string& name : operands(*statement)) {
        if (!defined.contains(name)) scope_.state.insert(name);
      }
    }
    append(lines, block(body));
    scope_.state = outer;
    return lines;
  }

  /// Makes a statement's code a part of the next one, if only that reads its result.
  bool fold_into(const Statement& statement, const Statement& next) {
    if (statement.results.size() != 1 || !statement.blocks.empty() ||
        statement.idiom != Idiom::Plain || is_combinator(statement) || !takes_expressions(next)) {
      return false;
    }
    const std::string& name = statement.results[0];
    const Construct reader = construct_of(next);
    const bool stands_alone = reader != Construct::Return || next.arguments.size() == 1;
    // Python reads the other arguments first, and a helper can bind those anew.
    const bool keeps_order = construct_of(statement) != Construct::Call ||
                             reader == Construct::Set || next.arguments.size() == 1;
    const std::size_t first = reader == Construct::Append ? 1 : 0;
    if (!stands_alone || !keeps_order || rebound_.contains(name) || count_uses(name) != 1 ||
        std::ranges::count(std::span(next.arguments).subspan(first), variable(name)) != 1) {
      return false;
    }
    const auto [targets, code] = python_simple_statement(statement, scope_, module_);
    if (targets == name) scope_.expressions[name] = code;
    return targets == name;
  }

  Lines block(const Block& statements) {
    Lines lines;
    for (const Statement& statement : statements) {
      if (&statement != &statements.back() && fold_into(statement, *(&statement + 1))) continue;
      append(lines, statement.blocks.empty() ? simple(statement) : compound(statement));
    }
    return lines.empty() ? Lines{"pass"} : lines;
  }

  Lines simple(const Statement& statement) {
    if (!is_combinator(statement)) return python_idiom(statement, scope_, module_);
    if (!is_extension(statement))
      return python_combinator(statement, scope_for(statement), module_);
    const auto print = [&](const Block& body, const Lines& parameters, const Aliases& aliases) {
      const auto outer = std::exchange(scope_.expressions, aliases);
      Lines lines = helper_body(body, parameters);
      scope_.expressions = outer;
      return lines;
    };
    return {python_extension(statement, function_.body, scope_, module_, print)};
  }

  PythonScope scope_for(const Statement& combinator) const {
    PythonScope scope = scope_;
    if (!module_.helper_wrapper.empty() && !is_in_helper_ && is_transform(combinator)) {
      const std::string& helper = helpers_of(combinator)[0].as<Variable>()->name;
      scope.expressions[helper] =
          fmt::format("{}({})", module_.helper_wrapper, scope_.expression(helper));
    }
    return scope;
  }

  /// The body of a helper, which is compiled along with what calls it.
  Lines helper_body(const Block& body, std::span<const std::string> parameters) {
    const bool was_in_helper = std::exchange(is_in_helper_, true);
    Lines lines = definition_body(body, parameters);
    is_in_helper_ = was_in_helper;
    return lines;
  }

  /// Whether only extensions use the helper, which print it outside the function.
  bool is_printed_elsewhere(const std::string& helper) const {
    std::size_t uses = 0;
    for (const Statement* user : combinators_in(function_)) {
      if (is_extension(*user)) uses += std::ranges::count(helpers_of(*user), variable(helper));
    }
    return uses > 0 && uses == count_uses(helper);
  }

  Lines clause(const std::string& header, const Block& body) {
    Lines lines = {header + ":"};
    append(lines, indented(block(body)));
    return lines;
  }

  Lines compound(const Statement& statement) {
    switch (construct_of(statement)) {
      case Construct::If: return branch(statement);
      case Construct::For: return iteration(statement);
      case Construct::While:
        return clause("while " + scope_.expression(statement.arguments[0]), statement.blocks[0]);
      case Construct::Def: return helper(statement);
      case Construct::Try: return attempt(statement);
      default: return mode(statement);
    }
  }

  Lines branch(const Statement& statement) {
    const std::string condition = scope_.expression(statement.arguments[0]);
    const bool matches = statement.idiom == Idiom::Match;
    Lines lines = clause(matches ? "case True" : "if " + condition, statement.blocks[0]);
    if (statement.blocks.size() > 1 && !statement.blocks[1].empty()) {
      append(lines, clause(matches ? "case _" : "else", statement.blocks[1]));
    }
    if (!matches) return lines;
    lines = indented(std::move(lines));
    lines.insert(lines.begin(), fmt::format("match {}({}):", module_.builtin("bool"), condition));
    return lines;
  }

  /// A loop's source is a count or a collection, and only running may tell which.
  std::string iterable(const Argument& source) {
    const auto* read = source.as<Variable>();
    std::string code = scope_.expression(source);
    if (read ? scope_.collections.contains(read->name) : !source.as<Scalar>()) return code;
    std::string count = fmt::format("{}({})", module_.builtin("range"), code);
    if (!read || (scope_.scalars.contains(read->name) && !scope_.nests_collections)) return count;
    return fmt::format("({} if {}({}, {}) else {})", count, module_.builtin("isinstance"), code,
                       module_.builtin("int"), code);
  }

  Lines iteration(const Statement& statement) {
    std::string items = iterable(statement.arguments[0]);
    std::string target = statement.results[0];
    if (statement.idiom == Idiom::Generator) {
      items = fmt::format("({0} for {0} in {1})", module_.shared("item"), items);
    } else if (statement.idiom == Idiom::Unpacking) {
      items = fmt::format("{}({})", module_.builtin("enumerate"), items);
      target = module_.shared("_") + ", " + target;
    }
    return clause(fmt::format("for {} in {}", target, items), statement.blocks[0]);
  }

  Lines helper(const Statement& statement) {
    if (is_printed_elsewhere(statement.results[0])) return {};
    const auto names = parameters_of(statement);
    Lines parameters;
    for (const std::string& name : names) {
      const Argument* usual = statement.keyword(name);
      parameters.push_back(usual ? name + "=" + scope_.expression(*usual) : name);
    }
    Lines lines;
    if (statement.idiom == Idiom::Decorator) lines.push_back("@" + python_decorator(module_));
    lines.push_back(fmt::format("def {}({}):", statement.results[0], fmt::join(parameters, ", ")));
    append(lines, indented(helper_body(statement.blocks[0], names)));
    return lines;
  }

  Lines attempt(const Statement& statement) {
    const auto* caught = statement.arguments[0].as<std::string>();
    Lines lines = clause("try", statement.blocks[0]);
    if (caught) append(lines, clause("except " + module_.builtin(*caught), statement.blocks[1]));
    if (!caught || !statement.blocks[2].empty()) {
      append(lines, clause("finally", statement.blocks[2]));
    }
    return lines;
  }

  Lines mode(const Statement& statement) {
    const std::string manager = python_mode(statement, scope_, module_);
    Block body = statement.blocks[0];
    if (statement.idiom != Idiom::Decorator || !is_self_contained(body)) {
      return clause("with " + manager, body);
    }
    std::vector<std::string> results = exports(statement);
    std::erase_if(results, [&](const std::string& name) {
      return count_uses(name) == count_reads(body, name);
    });
    if (!results.empty()) body.push_back(returning(results));
    const std::string name = module_.fresh("step");
    Lines lines = {"@" + manager, "def " + name + "():"};
    // The caller needs the results under their names, so their code must not stand in for them.
    const auto expressions = scope_.expressions;
    append(lines, indented(definition_body(body, {})));
    scope_.expressions = expressions;
    lines.push_back(PythonStatement{comma_separated(results), name + "()"}.line());
    return lines;
  }

  const Program& program_;
  const Function& function_;
  ModuleScope& module_;
  PythonScope scope_;
  Names rebound_;
  bool is_in_helper_ = false;
};

}  // namespace

Lines python_body(const Program& program, const Function& function, ModuleScope& module) {
  return BodyPrinter(program, function, module).print();
}

}  // namespace conformance
