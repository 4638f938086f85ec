#include <algorithm>
#include <utility>

#include "program/catalogue.h"
#include "reducers/edit.h"

namespace conformance {
namespace {

struct Plain {
  std::string_view op;
  bool is_binary = false;
};

/// From the plainest. Nearly every other operator is compiled to some of these.
constexpr Plain plain_operators[] = {{"neg"}, {"add", true}, {"mul", true}, {"div", true},
                                     {"sum"}, {"abs"},       {"exp"}};

/// The statement's variables and inexact literals, which leaves out axes and sizes.
Argument::List inputs_of(const Statement& statement) {
  const Operator* row = find_operator(statement.op);
  const bool is_arithmetic = row != nullptr && row->group == Group::Arithmetic;
  Argument::List inputs;
  for_each_leaf(statement, [&](const Argument& argument) {
    const auto* number = argument.as<Scalar>();
    if (argument.as<Variable>() ||
        (number && (is_arithmetic || number->category() >= Category::Floating))) {
      inputs.push_back(argument);
    }
  });
  // A write's target comes first.
  if (const Argument* out = statement.keyword("out")) {
    std::ranges::stable_partition(inputs, [&](const Argument& input) { return input == *out; });
  }
  return inputs;
}

/// Statements on the same operands that are plainer than this one.
Block plainer_than(const Statement& statement) {
  const Argument::List inputs = inputs_of(statement);
  const auto first = std::ranges::find_if(
      inputs, [](const Argument& input) { return input.as<Variable>() != nullptr; });
  const bool writes = mutates(statement);
  if (first == inputs.end() || (statement.results.empty() && !writes)) return {};
  const Argument& second = first == inputs.begin() ? inputs.back() : inputs.front();

  Block plainer;
  for (const auto& [name, is_binary] : plain_operators) {
    Statement plain{.op = std::string(name) + (writes ? "_" : ""), .arguments = {*first}};
    if (plain.op == statement.op) break;
    if (!statement.results.empty()) plain.results = {statement.results[0]};
    if (is_binary) plain.arguments.push_back(second);
    plain.idiom = statement.idiom;
    plainer.push_back(plain);
    // Of three operands, as in `addcmul`, any two may be those that matter.
    if (is_binary && !writes && inputs.size() == 3 && inputs[1].as<Variable>()) {
      plainer.emplace_back(plain).arguments = {inputs[1], inputs[2]};
      plainer.emplace_back(plain).arguments = {inputs[1], inputs[0]};
    }
    if (name != "neg" || writes) continue;
    for (const Argument& other : inputs) {
      if (other != *first && other.as<Variable>()) plainer.emplace_back(plain).arguments = {other};
    }
  }
  // What matters about a view is mostly that it is one, or that its strides are unusual.
  const Operator* row = find_operator(statement.op);
  if (row != nullptr && row->group == Group::View && statement.op != "transpose" && !writes) {
    plainer.push_back({.results = {statement.results[0]},
                       .op = "transpose",
                       .arguments = {*first, literal(0), literal(-1)},
                       .idiom = statement.idiom});
  }
  return plainer;
}

}  // namespace

/// A fault in a guard, in a layout or in a basic operation shows through almost any operator.
/// Putting the same few in the place of all makes those failures one finding.
void use_plain_operators(Program& program, const Trace& /*trace*/, Sites& sites) {
  constexpr std::size_t max_operators = 3;
  if (operator_count(program) > max_operators) return;
  for (Function& function : program.functions) {
    for (Statement* statement : operators_in(function.body)) {
      bool is_replaced = false;
      for (Statement& plain : plainer_than(*statement)) {
        if (sites.take() && !std::exchange(is_replaced, true)) *statement = std::move(plain);
      }
    }
  }
}

}  // namespace conformance
