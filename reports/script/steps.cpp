#include "reports/script/steps.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/flow/construct.h"
#include "program/overloaded.h"
#include "program/python/literals.h"
#include "program/python/source.h"
#include "program/python/statements.h"

namespace conformance::script {
namespace {

std::string value(const Argument& argument) {
  const auto* tensor = argument.as<Variable>();
  return tensor != nullptr ? tensor->name : python_number(*argument.as<Scalar>());
}

std::string list(const Lines& items) { return fmt::format("[{}]", fmt::join(items, ", ")); }

}  // namespace

bool changes_grad_mode(const Program& program) {
  return std::ranges::any_of(program.steps,
                             [](const Step& step) { return step.as<SetGradMode>(); }) ||
         std::ranges::any_of(program.functions, sets_grad_mode);
}

Lines StepPrinter::start() const {
  Lines lines;
  Lines globals;
  Lines members;
  for (const State& state : program_.state) {
    if (state.kind == StateKind::Global) {
      globals.push_back(state.name);
      lines.push_back(fmt::format("{} = {}", state.name, value(state.initial)));
    } else {
      members.push_back(value(state.initial));
    }
  }
  if (!globals.empty())
    lines.insert(lines.begin(), fmt::format("global {}", fmt::join(globals, ", ")));
  if (needs_module(program_)) {
    lines.push_back(fmt::format("{} = Model({})", script_.name("model"), fmt::join(members, ", ")));
  }
  if (changes_grad_mode(program_)) lines.emplace_back("torch.set_grad_enabled(True)");
  return lines;
}

Lines StepPrinter::perform(const Step& step) {
  if (!step.raises) return action(step);
  Lines lines = {fmt::format("with {}.suppress(Exception):  # Eager raises here.",
                             script_.import("contextlib"))};
  append(lines, indented(action(step)));
  return lines;
}

Lines StepPrinter::action(const Step& step) {
  const auto call = [](const Call& call) -> Lines {
    Lines arguments;
    for (const Argument& argument : call.arguments) arguments.push_back(value(argument));
    return {fmt::format("{} = {}({})", call.name, call.function, fmt::join(arguments, ", "))};
  };
  const auto mutate = [](const Mutate& mutate) -> Lines {
    return {"with torch.no_grad():", fmt::format("    {}.copy_({})", mutate.tensor, mutate.source)};
  };
  const auto set_state = [&](const SetState& set) -> Lines {
    const State& state = *find_named(program_.state, set.state);
    return {python_binding(state, script_.name("model"), value(set.value))};
  };
  const auto set_grad_mode = [](const SetGradMode& mode) -> Lines {
    return {fmt::format("torch.set_grad_enabled({})", python_number(mode.enabled))};
  };
  const auto backward = [&](const Backward& backward) -> Lines {
    return {gradients(backward, /*careful=*/true)};
  };
  return std::visit(Overloaded{call, backward, mutate, set_state, set_grad_mode}, step.action);
}

std::string StepPrinter::output(const Call& call, std::size_t position) const {
  const bool is_tuple = program_.function(call.function).returns.size() > 1;
  return is_tuple ? fmt::format("{}[{}]", call.name, position) : call.name;
}

bool StepPrinter::is_scalar_output(const Call& call, std::size_t position) const {
  const Function& function = program_.function(call.function);
  return python_scope(program_, function).scalars.contains(function.returns.at(position));
}

std::string StepPrinter::gradients(const Backward& backward, bool careful) {
  const Call& call = program_.call(backward.call);
  Lines outputs;
  Lines cotangents;
  for (std::size_t position = 0; position < backward.cotangents.size(); ++position) {
    if (!backward.cotangents[position] || is_scalar_output(call, position)) continue;
    outputs.push_back(output(call, position));
    cotangents.push_back(*backward.cotangents[position]);
  }
  const Lines inputs = leaves();
  if (!careful && outputs.size() == 1 && !inputs.empty()) {
    return fmt::format("torch.autograd.grad({}, {}, {}, allow_unused=True)", outputs[0],
                       inputs.size() == 1 ? inputs[0] : list(inputs), cotangents[0]);
  }
  uses_gradient_helper_ = true;
  return fmt::format("{}({}, {}, {})", script_.name("gradients"), list(outputs), list(inputs),
                     list(cotangents));
}

std::vector<std::string> StepPrinter::leaves() const {
  Lines names;
  for (const Tensor& tensor : program_.tensors) {
    if (tensor.requires_grad) names.push_back(tensor.name);
  }
  return names;
}

Lines StepPrinter::helpers() const {
  if (!uses_gradient_helper_) return {};
  return {fmt::format("def {}(outputs, inputs, cotangents):", script_.name("gradients")),
          "    pairs = [pair for pair in zip(outputs, cotangents) if pair[0].requires_grad]",
          "    if not pairs:",
          "        return [None for _ in inputs]",
          "    outputs, cotangents = zip(*pairs)",
          "    return torch.autograd.grad(outputs, inputs, cotangents, allow_unused=True)"};
}

}  // namespace conformance::script
