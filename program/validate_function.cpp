#include "program/validate_function.h"

#include <algorithm>
#include <cctype>

#include <fmt/ranges.h>

#include "program/catalogue.h"
#include "program/flow/combinator.h"
#include "program/flow/construct.h"
#include "program/python/literals.h"

namespace conformance::validation {
namespace {

/// Python compiles no more than 20 nested blocks, and a `try` or an idiom can count for several.
constexpr int max_block_depth = 6;

bool is_word(std::string_view text) {
  const auto allowed = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
  return !text.empty() && !std::isdigit(static_cast<unsigned char>(text.front())) &&
         std::ranges::all_of(text, allowed);
}

/// Names are printed into Python source, where these cannot be assigned or must keep their meaning.
bool is_reserved(std::string_view name) {
  static const Names reserved = {"torch", "self", "complex", "float", "Model", "super"};
  // Python mangles these inside a class.
  return is_python_keyword(name) || reserved.contains(name) || name.starts_with("__");
}

/// The trait marks the forms that the generator draws, and ATen has a few more.
bool has_in_place_form(const Operator& row) {
  static const Names others = {
      "addbmm",      "as_strided", "celu",     "detach", "elu",        "float_power", "gelu",
      "hardsigmoid", "hardswish",  "hardtanh", "ldexp",  "leaky_relu", "mish",        "relu6",
      "selu",        "silu",       "squeeze",  "t",      "threshold",  "transpose",   "unsqueeze"};
  return row.has(Trait::InPlace) || row.family == Family::Sampled || others.contains(row.name);
}

void check_operator(const Statement& statement, const Place& place) {
  const std::string_view op = statement.op;
  place.require(statement.blocks.empty(), "an operator has no blocks");
  if (!op.starts_with("aten.")) {
    const Operator* row = find_operator(op);
    place.require(row != nullptr, "unknown operator '{}'", op);
    place.require(row->name == op || has_in_place_form(*row),
                  "unknown operator '{}': '{}' has no in-place form", op, row->name);
    return;
  }
  const std::string_view call = op.substr(op.find('.') + 1);
  const std::size_t dot = call.find('.');
  place.require(is_word(call.substr(0, dot)) && (dot == call.npos || is_word(call.substr(dot + 1))),
                "'{}' is not of the form aten.NAME or aten.NAME.OVERLOAD", op);
  place.require(!is_python_keyword(base_name(op)), "unknown operator '{}'", op);
}

void check_counts(const Statement& statement, const Place& place) {
  const ConstructRow* row = find_construct(statement.op);
  place.require(row != nullptr, "unknown construct '{}'", statement.op);
  const auto check = [&](const Range& range, std::size_t count, std::string_view what) {
    place.require(range.contains(count), "{} cannot have {} {}", statement.op, count, what);
  };
  check(row->results, statement.results.size(), "results");
  check(row->arguments, statement.arguments.size(), "arguments");
  check(row->blocks, statement.blocks.size(), "blocks");
  place.require(row->has_keywords || statement.keywords.empty(), "{} takes no keywords",
                statement.op);
}

void check_exception_class(const Argument& argument, const Place& place) {
  const auto* name = argument.as<std::string>();
  place.require(name && std::ranges::count(exception_classes(), *name) > 0,
                "expected a string, one of {}", fmt::join(exception_classes(), ", "));
}

void check_defaults(const Statement& definition, const Place& place) {
  const auto parameters = parameters_of(definition);
  const std::size_t count = definition.keywords.size();
  place.require(
      count <= parameters.size() &&
          std::ranges::equal(parameters.last(count), definition.keywords, {}, {}, &Keyword::name),
      "defaults must be for the last parameters, in their order");
}

void check_call(const Statement& call, const Statement& definition, const Place& place) {
  const std::vector<std::string>& names = definition.results;
  place.require(call.arguments.size() <= names.size(), "'{}' is given too many arguments",
                names[0]);
  const auto unfilled = std::span(names).subspan(call.arguments.size());
  for (const Keyword& keyword : call.keywords) {
    place.require(std::ranges::count(unfilled, keyword.name) > 0,
                  "'{}' has no parameter '{}' left to fill", names[0], keyword.name);
  }
  for (const std::string& name : unfilled) {
    place.require(call.keyword(name) || definition.keyword(name), "'{}' needs an argument for '{}'",
                  names[0], name);
  }
}

class FunctionChecker {
 public:
  FunctionChecker(const Program& program, const Function& function)
      : program_(program), place_{fmt::format("function '{}'", function.name)} {
    for (const State& state : program.state) taken_.insert(state.name);
    for (const std::string& parameter : function.parameters) declare(taken_, parameter, place_);
    Scope scope{.visible = taken_};
    check_block(function.body, scope);
    for (const std::string& name : function.returns) {
      place_.require(scope.visible.contains(name) && !helpers_.contains(name),
                     "it returns '{}', which is not defined", name);
    }
  }

 private:
  struct Scope {
    Names visible;
    bool in_loop = false;
    bool in_helper = false;
    int depth = 0;
  };

  void check_block(const Block& block, Scope& scope) {
    for (const Statement& statement : block) {
      const Place place{fmt::format("{}, statement {}", place_.text, position_++)};
      if (statement.is_operator()) {
        check_operator(statement, place);
      } else {
        check_counts(statement, place);
      }
      check_arguments(statement, scope, place);
      check_construct(statement, scope, place);
      for (const std::string& result : statement.results) declare(taken_, result, place);
      if (statement.blocks.empty()) {
        scope.visible.insert(statement.results.begin(), statement.results.end());
      } else {
        check_blocks(statement, scope, place);
      }
    }
  }

  void check_arguments(const Statement& statement, const Scope& scope, const Place& place) const {
    const auto is_called = [&](const Argument& argument) {
      return std::ranges::any_of(helpers_of(statement),
                                 [&](const Argument& helper) { return &helper == &argument; });
    };
    for_each_leaf(statement, [&](const Argument& argument) {
      const auto* read = argument.as<Variable>();
      if (!read) return;
      place.require(scope.visible.contains(read->name), "'{}' is not defined here", read->name);
      place.require(!helpers_.contains(read->name) || is_called(argument),
                    "the helper '{}' can only be called", read->name);
    });
    Names keywords;
    for (const Keyword& keyword : statement.keywords) {
      place.require(is_word(keyword.name) && keywords.insert(keyword.name).second,
                    "bad or repeated keyword '{}'", keyword.name);
    }
  }

  void check_construct(const Statement& statement, const Scope& scope, const Place& place) const {
    const Variable* first =
        statement.arguments.empty() ? nullptr : statement.arguments[0].as<Variable>();
    switch (construct_of(statement)) {
      case Construct::Set: {
        place.require(first != nullptr, "only a variable can be set");
        const State* state = find_named(program_.state, first->name);
        return place.require(!state || can_hold_number(state->kind),
                             "a function cannot set the parameter or buffer '{}'", first->name);
      }
      case Construct::Break:
      case Construct::Continue:
        return place.require(scope.in_loop, "{} is outside a loop", statement.op);
      case Construct::Return: return place.require(scope.in_helper, "only a helper can return");
      case Construct::Def: return check_defaults(statement, place);
      case Construct::Call:
        place.require(first && helpers_.contains(first->name), "only a helper can be called");
        return check_call(statement, *helpers_.at(first->name), place);
      case Construct::Combine: return check_combinator(statement, helpers_, place);
      case Construct::Try:
        if (statement.arguments[0].as<None>()) {
          return place.require(statement.blocks[1].empty(), "a handler needs a class to catch");
        }
        [[fallthrough]];
      case Construct::Raise: return check_exception_class(statement.arguments[0], place);
      default: return;
    }
  }

  void check_blocks(const Statement& statement, Scope& scope, const Place& place) {
    place.require(scope.depth < max_block_depth, "blocks are nested deeper than {}",
                  max_block_depth);
    const Construct construct = construct_of(statement);
    const bool defines = construct == Construct::Def;
    for (const Block& block : statement.blocks) {
      Scope inner = scope;
      ++inner.depth;
      inner.in_helper |= defines;
      inner.in_loop = construct == Construct::For || construct == Construct::While ||
                      (scope.in_loop && !defines);
      inner.visible.insert(statement.results.begin() + (defines ? 1 : 0), statement.results.end());
      check_block(block, inner);
      if (is_mode_block(statement)) scope.visible = std::move(inner.visible);
    }
    if (defines) {
      scope.visible.insert(statement.results[0]);
      helpers_[statement.results[0]] = &statement;
    }
  }

  const Program& program_;
  Place place_;
  Names taken_;
  Helpers helpers_;
  /// Statements are numbered in the order of the text.
  int position_ = 0;
};

}  // namespace

void declare(Names& names, const std::string& name, const Place& place) {
  place.require(is_word(name) && !is_reserved(name), "{:?} cannot be used as a name", name);
  place.require(names.insert(name).second, "the name '{}' is already taken", name);
}

void check_function(const Program& program, const Function& function) {
  const FunctionChecker checker(program, function);
}

}  // namespace conformance::validation
