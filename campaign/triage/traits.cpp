#include "campaign/triage/traits.h"

#include <algorithm>

#include <fmt/format.h>

#include "campaign/triage/symptom.h"
#include "program/catalogue.h"
#include "program/flow/construct.h"
#include "program/overloaded.h"

namespace conformance {
namespace {

std::string_view dtype_class(DType dtype) {
  if (!is_floating(dtype)) return name_of(category_of(dtype));
  return size_of(dtype) == 2 ? "16-bit float" : name_of(dtype);
}

void add_input_traits(const Program& program, ProgramTraits& traits) {
  if (std::ranges::any_of(input_tensors(program), &Tensor::requires_grad)) {
    traits.insert("requires grad");
  }
  if (inputs_share_storage(program)) traits.insert("shared storage");
  if (has_large_tensor(program)) traits.insert("large tensor");
  for (const State& state : program.state) {
    if (state.kind > StateKind::Attribute) traits.emplace(name_of(state.kind));
  }
  for (const Bit bit : bits_of(program)) traits.emplace(name_of(bit));
}

void add_step_traits(const Program& program, ProgramTraits& traits) {
  int calls = 0;
  for (const Step& step : program.steps) {
    const char* trait =
        std::visit(Overloaded{[&](const Call&) { return ++calls > 1 ? "repeated calls" : "call"; },
                              [](const Backward&) { return "backward"; },
                              [](const Mutate&) { return "mutation between steps"; },
                              [](const SetState&) { return "changing state"; },
                              [](const SetGradMode&) { return "grad mode"; }},
                   step.action);
    traits.insert(trait);
  }
}

/// The kinds of the program's operators that are views or writes, less those in `except`.
std::set<std::string> kinds_of(const Program& program, const std::set<std::string>& except) {
  std::set<std::string> kinds;
  for (const Function& function : program.functions) {
    for (const Statement* statement : operators_in(function.body)) {
      if (except.contains(statement->op)) continue;
      const Operator* row = find_operator(statement->op);
      if (row != nullptr && row->group == Group::View) kinds.insert("a view");
      if (mutates(*statement)) kinds.insert("a write");
    }
  }
  return kinds;
}

}  // namespace

ProgramTraits circumstances_of(const Program& program) {
  ProgramTraits traits;
  add_input_traits(program, traits);
  add_step_traits(program, traits);
  for (const Function& function : program.functions) traits.merge(constructs_in(function));
  if (program.options.dynamic.value_or(false)) traits.insert("dynamic");
  for (const auto& [name, value] : program.options.switches) traits.insert(name);
  return traits;
}

ProgramTraits traits_of(const Program& program) {
  ProgramTraits traits = circumstances_of(program);
  for (const Function& function : program.functions) {
    for (const Statement* statement : operators_in(function.body))
      traits.insert(statement->op + "()");
  }
  for (const Tensor* input : input_tensors(program)) {
    if (input->dtype != DType::Float32) traits.emplace(dtype_class(input->dtype));
  }
  return traits;
}

std::string idiom_of(const Statement& statement) {
  return fmt::format("{} as {}", statement.is_operator() ? "an operator" : statement.op,
                     statement.idiom);
}

ProgramTraits idioms_of(const Program& program) {
  ProgramTraits idioms;
  for (const Function& function : program.functions) {
    for (const Statement* statement : statements_in(function.body)) {
      if (statement->idiom != Idiom::Plain) idioms.insert(idiom_of(*statement));
    }
  }
  return idioms;
}

std::set<std::string> needed_operators(const Finding& finding) {
  std::set<std::string> operators;
  for (const Function& function : finding.program.functions) {
    for (const Statement* statement : operators_in(function.body)) {
      if (!finding.bystanders.contains(statement->op)) operators.insert(statement->op);
    }
  }
  return operators;
}

bool is_caused_by_bits(const Finding& finding) {
  return !bits_of(finding.program).empty() && needed_operators(finding).empty() &&
         !ends_worker(finding.judgement);
}

ProgramTraits needs_of(const Finding& finding) {
  const Program& program = finding.program;
  if (ProgramTraits idioms = idioms_of(program); !idioms.empty()) return idioms;
  ProgramTraits needs = is_caused_by_bits(finding) ? circumstances_of(program) : traits_of(program);
  for (const std::string& bystander : finding.bystanders) needs.erase(bystander + "()");
  needs.merge(kinds_of(program, needed_operators(finding)));
  needs.erase("call");
  return needs;
}

bool meets_needs(const Program& program, const ProgramTraits& needs) {
  ProgramTraits traits = traits_of(program);
  traits.merge(idioms_of(program));
  traits.merge(kinds_of(program, {}));
  return std::ranges::includes(traits, needs);
}

}  // namespace conformance
