#include "generators/statistics/features.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "program/flow/construct.h"
#include "program/flow/writes.h"

namespace conformance {
namespace {

/// Whether every statement leads to an output, to a write to an input, or to an expected error.
bool is_all_checked(const Function& function) {
  // Each variable that may be a view, with the variable whose storage it would have.
  std::map<std::string, std::string> bases;
  std::set<std::string> computed;
  const auto base_of = [&](const std::string& name) {
    return bases.contains(name) ? bases.at(name) : name;
  };
  std::set<std::string> live(function.returns.begin(), function.returns.end());
  for (const Statement* statement : statements_in(function.body)) {
    const std::vector<std::string> read = operands(*statement);
    // What a construct reads is taken to matter.
    if (!statement->is_operator()) {
      live.insert(read.begin(), read.end());
      continue;
    }
    const Operator* op = find_operator(statement->op);
    const bool views = op && (op->group == Group::View || op->group == Group::Conversion ||
                              op->family == Family::Einsum || op->family == Family::Sampled);
    for (const std::string& result : statement->results) {
      computed.insert(result);
      if (views && !read.empty()) bases[result] = base_of(read.front());
    }
  }

  const auto is_live = [&](const std::string& name) { return live.contains(name); };
  const auto write_shows = [&](const std::string& target) {
    return !computed.contains(base_of(target)) ||
           std::ranges::any_of(
               live, [&](const std::string& name) { return base_of(name) == base_of(target); });
  };
  for (const Statement* statement : operators_in(function.body) | std::views::reverse) {
    const std::vector<std::string> read = operands(*statement);
    const std::vector<std::string> written = written_variables(*statement);
    if (std::ranges::none_of(statement->results, is_live) &&
        std::ranges::none_of(written, write_shows)) {
      return false;
    }
    live.insert(read.begin(), read.end());
  }
  return true;
}

/// Literals that take part in arithmetic, unlike an axis, a size or a flag.
std::vector<Scalar> arithmetic_literals(const Statement& statement) {
  const Operator* op = find_operator(statement.op);
  const bool elementwise = op && op->group < Group::Conversion && op->family != Family::Unary &&
                           op->family != Family::Shaped;
  std::vector<Scalar> literals;
  for_each_leaf(statement, [&](const Argument& argument) {
    const auto* number = argument.as<Scalar>();
    if (number && (elementwise || number->category() >= Category::Floating))
      literals.push_back(*number);
  });
  return literals;
}

bool has_special_value(const Elements& data) {
  if (!is_inexact(data.dtype())) return false;
  const auto is_special = [](double part) {
    return part == 0 ? std::signbit(part) : !(1e-9 < std::abs(part) && std::abs(part) < 1e9);
  };
  return std::ranges::any_of(std::views::iota(std::int64_t{0}, data.size()),
                             [&](std::int64_t index) {
                               const std::complex<double> number = data.get(index).to_complex();
                               return is_special(number.real()) || is_special(number.imag());
                             });
}

bool overlaps_inputs(const Program& program, const Call& call) {
  std::set<std::string> storages;
  const auto repeats = [&](const Argument& value) {
    return value.as<Variable>() &&
           !storages.insert(program.tensor(value.as<Variable>()->name).storage).second;
  };
  return std::ranges::any_of(call.arguments, repeats) ||
         std::ranges::any_of(program.state, repeats, &State::initial);
}

}  // namespace

EnumSet<Feature> features_of(const Program& program, const Trace& trace) {
  EnumSet<Feature> features;
  const auto note = [&](Feature feature, bool holds) {
    if (holds) features |= feature;
  };
  note(Feature::Valid, !trace.failed_step);
  note(Feature::AllChecked, std::ranges::all_of(program.functions, is_all_checked));
  note(Feature::State, !program.state.empty());
  note(Feature::CompileOptions, program.options != CompileOptions{});
  note(Feature::RepeatedCalls, trace.calls.size() > 1);
  for (const auto& [call, variables] : trace.calls) {
    for (const auto& [name, value] : variables) {
      note(Feature::ComplexValue, is_complex(value.values.dtype()));
    }
  }
  for (const Function& function : program.functions) {
    note(Feature::ControlFlow, !is_straight_line(function));
    for (const Statement* statement : operators_in(function.body)) {
      note(Feature::Mutation, mutates(*statement));
      for (const Scalar& number : arithmetic_literals(*statement)) {
        features |= Feature::ScalarLiteral;
        note(Feature::ComplexLiteral, number.category() == Category::Complex);
      }
    }
  }
  for (const Tensor* tensor : input_tensors(program)) {
    note(Feature::UnusualLayout, tensor->conj || tensor->neg || tensor->offset != 0 ||
                                     tensor->strides != contiguous_strides(tensor->sizes));
    note(Feature::SpecialValues, has_special_value(initial_values(program, *tensor).data));
  }
  for (const Step& step : program.steps) {
    note(Feature::Backward, step.as<Backward>() != nullptr);
    note(Feature::ExpectedError, step.raises);
    if (const auto* call = step.as<Call>()) {
      note(Feature::OverlappingInputs, overlaps_inputs(program, *call));
      for (const Argument& value : call->arguments)
        note(Feature::ScalarArgument, value.as<Scalar>() != nullptr);
    }
  }
  return features;
}

}  // namespace conformance
