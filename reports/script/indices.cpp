#include "reports/script/indices.h"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/flow/construct.h"
#include "program/python/literals.h"
#include "program/python/source.h"
#include "reports/tolerances.h"

namespace conformance::script {
namespace {

/// An operator whose last result is indices into its first argument.
struct Indexer {
  std::string_view name;
  std::size_t results = 2;
  /// Where `dim` stands among its arguments. A `keepdim` follows it.
  std::size_t axis_position = 1;
  bool reduces = true;
  std::optional<std::int64_t> default_axis = -1;
};

constexpr Indexer indexers[] = {
    {"argmax", 1, 1, true, std::nullopt},
    {"argmin", 1, 1, true, std::nullopt},
    {"argsort", 1, 1, false},
    {"cummax", 2, 1, false},
    {"cummin", 2, 1, false},
    {"kthvalue", 2, 2},
    {"max"},
    {"median"},
    {"min"},
    {"mode"},
    {"nanmedian"},
    {"sort", 2, 1, false},
    {"topk", 2, 2, false},
};

const Indexer* find_indexer(const Statement& statement) {
  const Indexer* found = std::ranges::find(indexers, base_name(statement.op), &Indexer::name);
  return found != std::end(indexers) && found->results == statement.results.size() ? found
                                                                                   : nullptr;
}

const Call* failing_call(const Finding& finding) {
  const Judgement& judgement = finding.judgement;
  const bool is_of_output =
      has_wrong_elements(judgement) && judgement.discrepancy->role == Role::Output;
  if (!is_of_output || finding.script) return nullptr;
  const std::vector<Step>& steps = finding.program.steps;
  return steps.at(judgement.step.value_or(steps.size() - 1)).as<Call>();
}

/// The statement whose indices are the wrong output.
const Statement* source_of_indices(const Finding& finding) {
  const Call* call = failing_call(finding);
  if (!call) return nullptr;
  const Function& function = finding.program.function(call->function);
  const std::string& output = function.returns.at(std::stoul(finding.judgement.discrepancy->name));
  for (const Statement* statement : operators_in(function.body)) {
    if (find_indexer(*statement) && statement->results.back() == output) return statement;
  }
  return nullptr;
}

/// The argument, given by position or by name; null if it is left to its default.
const Argument* argument_of(const Statement& statement, std::size_t position,
                            std::string_view name) {
  const Argument* found = position < statement.arguments.size() ? &statement.arguments[position]
                                                                : statement.keyword(name);
  return found && !found->as<None>() ? found : nullptr;
}

/// The statements of a straight line that `result` depends on.
Block slice_for(const Block& body, const std::string& result) {
  std::set<std::string> needed = {result};
  Block slice;
  for (const Statement& statement : body | std::views::reverse) {
    const auto is_needed = [&](const std::string& name) { return needed.contains(name); };
    if (std::ranges::none_of(statement.results, is_needed)) continue;
    for (const std::string& operand : operands(statement)) needed.insert(operand);
    slice.insert(slice.begin(), statement)->idiom = Idiom::Plain;
  }
  return slice;
}

}  // namespace

bool has_wrong_indices(const Finding& finding) { return source_of_indices(finding) != nullptr; }

std::optional<Selection> Selection::of(const Finding& finding) {
  const Statement* statement = source_of_indices(finding);
  if (!statement) return std::nullopt;
  const Call& call = *failing_call(finding);
  const Function& function = finding.program.function(call.function);
  if (finding.judgement.draws || !is_straight_line(function) ||
      has_side_effects(finding.program, function)) {
    return std::nullopt;
  }
  const Indexer& indexer = *find_indexer(*statement);
  const Argument* operand = argument_of(*statement, 0, "self");
  const Argument* axis = argument_of(*statement, indexer.axis_position, "dim");
  const Argument* keeps = argument_of(*statement, indexer.axis_position + 1, "keepdim");
  // The order of equal values, which a stable sort promises, shows in the indices alone.
  if (!operand || !operand->as<Variable>() || statement->keyword("stable") ||
      (axis && !axis->as<Scalar>()) || (keeps && !keeps->as<Scalar>())) {
    return std::nullopt;
  }
  Selection selection(finding.program, call);
  selection.operand_ = operand->as<Variable>()->name;
  selection.axis_ = axis ? axis->as<Scalar>()->to_int() : indexer.default_axis;
  selection.keeps_axis_ = !indexer.reduces || (keeps && keeps->as<Scalar>()->to_bool());
  return selection;
}

const Argument* Selection::given_operand() const {
  const std::vector<std::string>& parameters = program_->function(call_->function).parameters;
  const auto found = std::ranges::find(parameters, operand_);
  return found == parameters.end() ? nullptr : &call_->arguments.at(found - parameters.begin());
}

Program Selection::extended(const Script& script) const {
  Program program = *program_;
  if (given_operand()) return program;
  const Function& whole = program_->function(call_->function);
  const std::string name = script.name("operand");
  program.functions.push_back(
      {name, whole.parameters, slice_for(whole.body, operand_), {operand_}});
  // The printer learns from calls which parameters are numbers.
  program.steps.push_back({Call{script.name("values"), name, call_->arguments}});
  return program;
}

Lines Selection::return_values(const std::string& indices, const Script& script) const {
  Lines arguments;
  for (const Argument& argument : call_->arguments) {
    const auto* tensor = argument.as<Variable>();
    arguments.push_back(tensor ? tensor->name : python_number(*argument.as<Scalar>()));
  }
  const Argument* given = given_operand();
  const std::string owner = needs_module(*program_) ? script.name("model") + "." : "";
  const std::string operand =
      given ? given->as<Variable>()->name
            : fmt::format("{}{}({})", owner, script.name("operand"), fmt::join(arguments, ", "));
  const std::string values = script.name("values");
  const std::string size =
      axis_ ? fmt::format("{}.size({})", values, *axis_) : fmt::format("{}.numel()", values);
  const std::string shaped = !axis_        ? indices + ".flatten()"
                             : keeps_axis_ ? indices
                                           : fmt::format("{}.unsqueeze({})", indices, *axis_);
  return {"# The values that the indices select are compared, so that no tie can matter.",
          axis_ ? fmt::format("{} = torch.atleast_1d({})", values, operand)
                : fmt::format("{} = {}.flatten()", values, operand),
          script.assert_true(fmt::format("0 <= {0}.min() <= {0}.max() < {1}", indices, size),
                             "an index is out of range"),
          fmt::format("return {}.gather({}, {})", values, axis_.value_or(0), shaped)};
}

}  // namespace conformance::script
