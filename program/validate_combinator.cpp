#include <algorithm>
#include <optional>

#include "program/flow/combinator.h"
#include "program/flow/construct.h"
#include "program/validate_function.h"

namespace conformance::validation {
namespace {

using enum Combinator;

bool is_literal(const Argument& value, Category category) {
  return value.as<Scalar>() && value.as<Scalar>()->category() == category;
}

bool is_integer_literal(const Argument& value) { return is_literal(value, Category::Integer); }

bool takes(const Statement& statement, const Keyword& keyword) {
  const Combinator combinator = combinator_of(statement);
  const auto& [name, value] = keyword;
  const bool scans = combinator == Scan || combinator == AssociativeScan;
  if (name == "dim") return scans && is_integer_literal(value);
  if (name == "reverse") return scans && is_literal(value, Category::Bool);
  if (name == "combine_mode") {
    return combinator == AssociativeScan && (value == Argument{std::string("generic")} ||
                                             value == Argument{std::string("pointwise")});
  }
  if (name == "scale") return combinator == FlexAttention && is_literal(value, Category::Floating);
  if (name == "create_graph") return combinator == Gradients && is_literal(value, Category::Bool);
  if (combinator != Vmap) return false;
  if (name == "out_dims") return is_integer_literal(value);
  if (name == "chunk_size") return is_integer_literal(value) && value.as<Scalar>()->to_int() > 0;
  const auto* axes = value.as<Argument::List>();
  return name == "in_dims" && axes && axes->size() == passed_by(statement).size() &&
         std::ranges::all_of(*axes, [](const Argument& axis) {
           return axis.as<None>() || is_integer_literal(axis);
         });
}

/// What follows from the number of tensors that a statement passes.
struct Counts {
  std::size_t parameters = 0;
  std::optional<std::size_t> results;
};

Counts counts_for(Combinator combinator, std::size_t passed) {
  switch (combinator) {
    case WhileLoop:
    case Grad: return {passed, passed};
    case AssociativeScan: return {2 * passed, passed};
    case FlexAttention: return {5};
    case Vjp: return {passed - 1, passed};
    case Jvp: return {passed / 2};
    case Gradients: return {0, passed - 2};
    default: return {passed};
  }
}

void check_parameters(const Statement& definition, std::size_t count, const Place& place) {
  place.require(parameters_of(definition).size() == count && definition.keywords.empty(),
                "'{}' must have {} parameters, without defaults", definition.results[0], count);
}

/// Python defines it outside the function, and passes it what it captures.
void check_separable(const Statement& definition, const Helpers& helpers, const Place& place) {
  const std::set<std::string> rebound = rebound_in(definition.blocks[0]);
  for (const std::string& name : captures_of(definition)) {
    place.require(!helpers.contains(name) && !rebound.contains(name),
                  "'{}' can neither call nor set '{}', which is defined outside it",
                  definition.results[0], name);
  }
}

void check_backward(const Statement& statement, const Statement& definition, const Place& place) {
  check_parameters(definition, 2 * statement.results.size(), place);
  const Block& body = definition.blocks[0];
  const auto is_pure = [](const Statement& step) { return step.is_operator() && !mutates(step); };
  const auto is_gradient = [](const Argument& value) {
    return value.as<Variable>() || value.as<None>();
  };
  place.require(!body.empty() && std::all_of(body.begin(), body.end() - 1, is_pure) &&
                    construct_of(body.back()) == Construct::Return &&
                    body.back().arguments.size() == passed_by(statement).size() &&
                    std::ranges::all_of(body.back().arguments, is_gradient),
                "the backward '{}' must be operators that write nothing, and then return a "
                "gradient or None for each argument",
                definition.results[0]);
}

}  // namespace

void check_combinator(const Statement& statement, const Helpers& helpers, const Place& place) {
  const Combinator combinator = combinator_of(statement);
  for (const Keyword& keyword : statement.keywords) {
    place.require(takes(statement, keyword), "{} takes no keyword '{}' with such a value",
                  statement.op, keyword.name);
  }
  const std::span<const Argument> passed = passed_by(statement);
  for (const Argument& value : passed) {
    const bool is_cotangent = combinator == Gradients && &value == &passed[1];
    place.require(value.as<Variable>() || (is_cotangent && value.as<None>()),
                  "{} passes only variables that hold tensors", statement.op);
  }
  place.require(combinator != Jvp || passed.size() % 2 == 0, "each primal needs a tangent");
  const Counts counts = counts_for(combinator, passed.size());
  place.require(counts.results.value_or(statement.results.size()) == statement.results.size(),
                "{} must have {} results here", statement.op, counts.results.value_or(0));

  for (const Argument& helper : helpers_of(statement)) {
    const bool is_backward = is_extension(statement) && &helper == &statement.arguments[1];
    if (is_backward && combinator == CustomOp && helper.as<None>()) continue;
    const auto* read = helper.as<Variable>();
    place.require(read && helpers.contains(read->name), "{} needs a helper", statement.op);
    const Statement& definition = *helpers.at(read->name);
    if (is_extension(statement)) check_separable(definition, helpers, place);
    if (is_backward) {
      check_backward(statement, definition, place);
    } else {
      check_parameters(definition, counts.parameters, place);
    }
  }
}

}  // namespace conformance::validation
