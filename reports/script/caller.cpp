#include "reports/script/caller.h"

#include <algorithm>

#include <fmt/format.h>

#include "program/caller.h"
#include "program/flow/construct.h"
#include "program/python/constructs.h"

namespace conformance::script {
namespace {

std::string switch_of(const Program& program, const std::string& name) {
  const auto found = program.options.switches.find(name);
  return found == program.options.switches.end() ? "" : found->second;
}

Lines marks(const Program& program, const Tensor& tensor) {
  Lines lines;
  for (const auto& [mark, marker] : {std::pair{mark_dynamic, "maybe_mark_dynamic"},
                                     {mark_static, "mark_static"},
                                     {mark_unbacked, "decorators.mark_unbacked"}}) {
    const std::string axes = "," + switch_of(program, mark + tensor.name) + ",";
    for (std::size_t axis = 0; axis < tensor.sizes.size(); ++axis) {
      if (axes.find(fmt::format(",{},", axis)) == axes.npos) continue;
      if (mark == mark_unbacked && tensor.sizes[axis] < 2) continue;
      lines.push_back(fmt::format("torch._dynamo.{}({}, {})", marker, tensor.name, axis));
    }
  }
  return lines;
}

/// Takes away the blocks of the modes that the caller enters, and returns them, innermost first.
Block take_callers_modes(const Program& program, Block& body) {
  Block modes;
  while (caller_does(program, modes_around_calls) && body.size() == 1) {
    const Construct construct = construct_of(body.front());
    if (construct != Construct::InferenceMode &&
        (construct != Construct::Autocast || !body.front().arguments[0].as<DType>())) {
      break;
    }
    modes.insert(modes.begin(), body.front());
    body = modes.front().blocks.front();
  }
  return modes;
}

}  // namespace

Lines prepare_calls(const Program& program, const std::string& device) {
  Lines lines;
  for (const Tensor& tensor : program.tensors) append(lines, marks(program, tensor));
  const ModuleScope module(program, device);
  for (Function function : program.functions) {
    for (const Statement& mode : take_callers_modes(program, function.body)) {
      lines.push_back(fmt::format("{0} = {1}({0})", function.name, python_mode(mode, {}, module)));
    }
  }
  return lines;
}

Lines before_step(const Program& program, std::size_t step) {
  const auto is_call = [](const Step& each) { return each.as<Call>() != nullptr; };
  const bool restarts = caller_does(program, restart_between_calls) &&
                        is_call(program.steps[step]) &&
                        std::ranges::any_of(std::span(program.steps).first(step), is_call);
  if (!restarts) return {};
  return {"torch._dynamo.reset()  # Only the caches on disk are left."};
}

Program without_callers_modes(Program program) {
  for (Function& function : program.functions) take_callers_modes(program, function.body);
  return program;
}

Program without_callers_switches(Program program) {
  std::erase_if(program.options.switches, [](const auto& entry) {
    const std::string& name = entry.first;
    return name == modes_around_calls || name == restart_between_calls || name == second_process ||
           name == transforms_around_calls || name.starts_with(mark_dynamic) ||
           name.starts_with(mark_static) || name.starts_with(mark_unbacked);
  });
  return program;
}

}  // namespace conformance::script
