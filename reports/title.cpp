#include "reports/title.h"

#include <algorithm>
#include <regex>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/catalogue.h"
#include "program/flow/construct.h"
#include "program/inputs.h"
#include "program/uses.h"
#include "reports/script/settings.h"
#include "reports/wording.h"

namespace conformance {
namespace {

constexpr std::size_t max_named_operators = 4;
constexpr std::size_t max_named_switches = 5;
constexpr std::size_t max_message_bytes = 120;

/// The call that the failure belongs to: that of its step, or else the nearest.
const Call& failing_call(const Program& program, std::size_t step) {
  const Call* found = nullptr;
  for (std::size_t index = 0; index <= step || found == nullptr; ++index) {
    if (const auto* call = program.steps.at(index).as<Call>()) found = call;
    if (const auto* backward = program.steps[index].as<Backward>()) {
      found = &program.call(backward->call);
    }
  }
  return *found;
}

bool is_repeat(const Program& program, const Call& call) {
  for (const Step& step : program.steps) {
    const auto* first = step.as<Call>();
    if (first && first->function == call.function) return first != &call;
  }
  return false;
}

std::string kind_of_bystander(const Statement& statement) {
  const Operator* row = find_operator(statement.op);
  if (mutates(statement)) return "any write";
  return row != nullptr && row->group == Group::View ? "any view" : "any operator";
}

std::string operators_of(const Function& function, const TracedCall& values,
                         const std::set<std::string>& bystanders) {
  const std::vector<const Statement*> operators = operators_in(function.body);
  if (operators.size() == 1 && bystanders.empty()) return use_of(*operators[0], values).signature;
  std::vector<std::string> names;
  for (const Statement* statement : operators) {
    const std::string name =
        bystanders.contains(statement->op) ? kind_of_bystander(*statement) : statement->op;
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  if (names.empty()) names.emplace_back("a function with no operators");
  if (names.size() > max_named_operators) {
    const std::size_t others = names.size() - (max_named_operators - 1);
    names.resize(max_named_operators);
    names.back() = fmt::format("{} more operators", others);
  }
  std::set<DType> dtypes;
  for (const std::string& parameter : function.parameters) {
    const auto found = values.find(parameter);
    if (found != values.end() && !found->second.scalar) dtypes.insert(found->second.values.dtype());
  }
  return fmt::format("{}{}{}", fmt::join(names, ", "), dtypes.empty() ? "" : " on ",
                     fmt::join(dtypes, ", "));
}

/// What is unusual about the data and the options. Reduction leaves only what the failure needs.
std::vector<std::string> conditions_of(const Finding& finding, std::string_view operators) {
  const Program& program = finding.program;
  std::set<std::string> found;
  for (const Bit bit : bits_of(program)) {
    const bool is_named = bit == Bit::ConjInput && operators.find("conj complex") != operators.npos;
    if (!is_named) found.insert(fmt::format("a {}", bit));
  }
  if (inputs_share_storage(program)) found.insert("inputs on one storage");
  if (has_large_tensor(program)) found.insert("a large tensor");
  for (const State& state : program.state) {
    if (state.kind == StateKind::ClassAttribute) found.insert("a class attribute");
    if (state.kind == StateKind::Submodule) found.insert("a submodule");
  }
  for (const Step& step : program.steps) {
    if (step.as<Mutate>() != nullptr) found.insert("a write by the caller");
  }
  std::vector<std::string> conditions(found.begin(), found.end());
  if (program.options.dynamic.value_or(false)) conditions.emplace_back("dynamic=True");
  const Switches& switches = program.options.switches;
  // A generated case has switches for every back end, and most have no bearing on its failure.
  const bool has_own_switch =
      switches.size() == 1 && script::setting_of(finding, switches.begin()->first);
  if (switches.size() > (finding.unreduced && !has_own_switch ? 0 : max_named_switches)) {
    conditions.push_back(switches.size() == 1 ? "a switch"
                                              : fmt::format("{} switches", switches.size()));
    return conditions;
  }
  for (const auto& [name, value] : switches) {
    conditions.push_back(value == "true" ? name : fmt::format("{}={}", name, value));
  }
  return conditions;
}

std::string subject(const Finding& finding, const Function& function, const TracedCall& values,
                    const std::set<std::string>& bystanders) {
  const std::string operators = operators_of(function, values, bystanders);
  const std::set<std::string> constructs = constructs_in(function);
  std::vector<std::string> rest = conditions_of(finding, operators);
  rest.insert(rest.begin(), constructs.begin(), constructs.end());
  return fmt::format("{}{}{}", operators, rest.empty() ? "" : " with ", fmt::join(rest, ", "));
}

/// The first line, cut between characters.
std::string abridged(std::string_view text) {
  text = text.substr(0, text.find_first_of("\r\n"));
  if (text.size() <= max_message_bytes) return std::string(text);
  std::size_t end = max_message_bytes;
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;
  return std::string(text.substr(0, end)) + "...";
}

std::string symptom(const Judgement& judgement, Degree degree) {
  if (judgement.verdict == Verdict::Timeout) return "hangs";
  if (judgement.discrepancy) return describe(*judgement.discrepancy, degree);
  if (!judgement.failure) return abridged(judgement.detail);
  const Failure& failure = *judgement.failure;
  return abridged(failure.message.empty() ? failure.type : failure.type + ": " + failure.message);
}

std::string title_of(const Finding& finding, const Trace& trace,
                     const std::set<std::string>& bystanders) {
  const Program& program = finding.program;
  const Judgement& judgement = finding.judgement;
  const std::size_t earlier_cases = finding.earlier.size();
  const std::size_t step = judgement.step.value_or(program.steps.size() - 1);
  const Call& call = failing_call(program, step);
  const auto traced = trace.calls.find(call.name);
  const std::string after =
      earlier_cases == 0 ? "" : " after " + counted(earlier_cases, "other case");
  return fmt::format(
      "{}{}{}{}: {}", program.steps[step].as<Backward>() ? "backward of " : "",
      subject(finding, program.function(call.function),
              traced == trace.calls.end() ? TracedCall{} : traced->second, bystanders),
      is_repeat(program, call) ? " on a later call" : "", after,
      symptom(judgement, finding.degree));
}

}  // namespace

bool is_wrong_in_eager_too(const Discrepancy& discrepancy) {
  if (discrepancy.check != Check::Gradient || discrepancy.elements.empty()) return false;
  const WrongElement& worst = discrepancy.elements[0];
  return std::abs(worst.eager.to_complex() - worst.precise.to_complex()) > worst.tolerance;
}

std::string describe(const Discrepancy& discrepancy, Degree degree) {
  const std::string wrong = degree == Degree::Slight  ? "slightly wrong"
                            : degree == Degree::Gross ? "grossly wrong"
                                                      : "wrong";
  switch (discrepancy.check) {
    case Check::Value: return wrong + " values";
    case Check::Gradient:
      if (discrepancy.is_surplus) return "a gradient where eager has none";
      if (discrepancy.elements.empty()) return "missing gradient";
      return wrong + (is_wrong_in_eager_too(discrepancy) ? " gradient, in eager too" : " gradient");
    case Check::MutatedInput: return "an input is left with " + wrong + " values";
    case Check::DType: return fmt::format("wrong {} dtype", discrepancy.role);
    case Check::Shape: return fmt::format("wrong {} shape", discrepancy.role);
    case Check::RepeatedDraws: return "random numbers repeat";
    case Check::BackwardMask: return "the backward does not use the forward's random mask";
    case Check::RequiresGrad: return "the output's requires_grad is not eager's";
    case Check::SharedOutputs:
      return discrepancy.misses_copy ? "two outputs share memory where eager's do not"
                                     : "two outputs do not share the memory that eager's do";
    case Check::Alias:
      return discrepancy.misses_copy ? "returns a view of an input where eager makes a copy"
                                     : "the output does not view the input that eager's does";
    case Check::LostError: return "no error where eager raises";
    case Check::Strides: return fmt::format("wrong {} strides", discrepancy.role);
  }
  return {};
}

std::string finding_title(const Finding& finding, const Trace& trace) {
  std::string title = title_of(finding, trace, finding.bystanders);
  if (!finding.culprit) return title;
  // Of a function's file, the last folder is enough.
  static const std::regex folders(R"(^(?:[\w.]+/)+([\w.]+/[\w.]+:))");
  return fmt::format("{} (in {})", title,
                     std::regex_replace(abridged(finding.culprit->name), folders, "$1"));
}

std::set<std::string> plainer_titles(const Finding& finding, const Trace& trace) {
  std::set<std::string> titles = {title_of(finding, trace, {})};
  if (finding.degree != Degree::Slight) return titles;
  Finding unstated = finding;
  unstated.degree = Degree::Unstated;
  titles.merge(plainer_titles(unstated, trace));
  titles.insert(finding_title(unstated, trace));
  return titles;
}

}  // namespace conformance
