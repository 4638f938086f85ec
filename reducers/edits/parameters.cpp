#include <algorithm>

#include "program/edits.h"
#include "reducers/edit.h"

namespace conformance {
namespace {

/// Passes each call the value that the state has at that moment.
void pass_as_argument(Program& program, const State& state) {
  Argument value = state.initial;
  for (Function& function : program.functions) function.parameters.push_back(state.name);
  for (Step& step : program.steps) {
    if (auto* call = step.as<Call>()) call->arguments.push_back(value);
    if (auto* set = step.as<SetState>(); set && set->state == state.name) value = set->value;
  }
}

}  // namespace

void pass_state_as_arguments(Program& program, const Trace& /*trace*/, Sites& sites) {
  std::erase_if(program.state, [&](const State& state) {
    if (!sites.take()) return false;
    pass_as_argument(program, state);
    return true;
  });
}

void use_plain_attributes(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (State& state : program.state) {
    if (state.kind > StateKind::Attribute && sites.take()) state.kind = StateKind::Attribute;
  }
}

void inline_scalar_arguments(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Function& function : program.functions) {
    const std::vector<Call*> calls = calls_of(program, function);
    for (std::size_t index = 0; index < function.parameters.size() && !calls.empty(); ++index) {
      const Argument& value = calls.back()->arguments[index];
      if (value.as<Scalar>() && sites.take()) {
        replace_uses(function, function.parameters[index], value);
      }
    }
  }
}

}  // namespace conformance
