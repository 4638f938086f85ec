#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/flow/construct.h"
#include "program/python/literals.h"
#include "reports/html/parts.h"
#include "reports/markup.h"

namespace conformance::html {
namespace {

constexpr std::size_t most_statements = 60;
constexpr double letter_width = 7.3;
constexpr double box_height = 24;
constexpr double row_height = 52;
constexpr double gap = 14;

/// Boxes in rows, each one row below the lowest of its sources.
class Drawing {
 public:
  /// Returns the box's number.
  std::size_t add(const std::string& label, std::string_view style,
                  const std::vector<std::size_t>& sources) {
    std::size_t row = 0;
    for (const std::size_t source : sources) row = std::max(row, boxes_[source].row + 1);
    ends_.resize(std::max(ends_.size(), row + 1), gap);
    const double width = (label.size() * letter_width) + gap;
    const double under = sources.empty() ? 0 : boxes_[sources[0]].middle - (width / 2);
    const double left = std::max(ends_[row], under);
    const Box box{row, left + (width / 2)};
    const double top = (row * row_height) + 1;
    ends_[row] = left + width + gap;
    for (const std::size_t source : sources) {
      const double from = (boxes_[source].row * row_height) + box_height + 1;
      edges_ += fmt::format(R"(<path d="M{0:.0f} {1}C{0:.0f} {4} {2:.0f} {4} {2:.0f} {3}"/>)",
                            boxes_[source].middle, from, box.middle, top, (from + top) / 2);
    }
    nodes_ += fmt::format(
        R"(<g class="{}"><rect x="{:.0f}" y="{}" width="{:.0f}" height="{}" rx="5"/><text x="{:.0f}" y="{}">{}</text></g>)",
        style, left, top, width, box_height, box.middle, top + 16, markup(label));
    boxes_.push_back(box);
    return boxes_.size() - 1;
  }

  std::string svg() const {
    if (boxes_.empty()) return "";
    return fmt::format(
        R"(<svg class="graph" role="img" aria-label="Data flow" width="{0:.0f}" viewBox="0 0 {0:.0f} {1}">{2}{3}</svg>)",
        std::ranges::max(ends_), ((ends_.size() - 1) * row_height) + box_height + 2, edges_,
        nodes_);
  }

 private:
  struct Box {
    std::size_t row;
    double middle;
  };

  std::vector<Box> boxes_;
  /// Where each row's next box can start.
  std::vector<double> ends_;
  std::string edges_;
  std::string nodes_;
};

/// What each parameter and piece of state is at the function's first call.
std::map<std::string, Argument> first_arguments(const Program& program, const Function& function) {
  std::map<std::string, Argument> arguments;
  for (const State& state : program.state) arguments[state.name] = state.initial;
  for (const Step& step : program.steps) {
    const auto* call = step.as<Call>();
    if (!call || call->function != function.name) continue;
    for (std::size_t index = 0; index < call->arguments.size(); ++index) {
      arguments.emplace(function.parameters[index], call->arguments[index]);
    }
  }
  return arguments;
}

std::string statement_label(const Statement& statement) {
  std::string label = statement.op;
  for (const Argument& argument : statement.arguments) {
    if (const auto* number = argument.as<Scalar>()) label += " " + python_number(*number);
  }
  return label;
}

std::string draw(const Finding& finding, const Function& function) {
  const std::optional<Discrepancy>& wrong = finding.judgement.discrepancy;
  Drawing drawing;
  std::map<std::string, std::size_t> boxes;
  for (const auto& [name, argument] : first_arguments(finding.program, function)) {
    const auto* variable = argument.as<Variable>();
    if (!variable) {
      boxes[name] = drawing.add(name + " = " + python_number(*argument.as<Scalar>()), "input", {});
      continue;
    }
    const Tensor& tensor = finding.program.tensor(variable->name);
    const bool is_wrong = wrong && wrong->role != Role::Output && wrong->name == tensor.name;
    boxes[name] = drawing.add(fmt::format("{}: {}{}{}", name, tensor.dtype, tensor.sizes,
                                          tensor.requires_grad ? " grad" : ""),
                              is_wrong ? "wrong" : "input", {});
  }
  for (const Statement* each : statements_in(function.body)) {
    const Statement& statement = *each;
    const std::vector<std::string> names = operands(statement);
    std::vector<std::size_t> sources(names.size());
    std::ranges::transform(names, sources.begin(),
                           [&](const auto& name) { return boxes.at(name); });
    const std::size_t box = drawing.add(statement_label(statement), "op", sources);
    for (const std::string& result : statement.results) boxes[result] = box;
    if ((statement.op.ends_with('_') || construct_of(statement) == Construct::Set) &&
        !names.empty())
      boxes[names[0]] = box;
  }
  for (std::size_t index = 0; index < function.returns.size(); ++index) {
    const bool is_wrong =
        wrong && wrong->role == Role::Output && wrong->name == std::to_string(index);
    drawing.add(fmt::format("output {}", index), is_wrong ? "wrong" : "input",
                {boxes.at(function.returns[index])});
  }
  return drawing.svg();
}

}  // namespace

std::string graph_drawing(const Finding& finding) {
  if (operator_count(finding.program) > most_statements) return "<p>It is too large to draw.</p>";
  std::string text;
  for (const Function& function : finding.program.functions) text += draw(finding, function);
  return text;
}

}  // namespace conformance::html
