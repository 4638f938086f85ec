#include "program/steps/driver.h"

#include "program/overloaded.h"

namespace conformance {

StepDriver::StepDriver(const Program& program, StepMachine& machine)
    : program_(program), machine_(machine) {
  restart();
}

void StepDriver::restart() {
  surroundings_ = {};
  for (const State& state : program_.state) surroundings_.state[state.name] = state.initial;
}

void StepDriver::perform(const Step& step) {
  std::visit(
      Overloaded{[&](const Call& call) { machine_.call(invocation_of(call), surroundings_); },
                 [&](const Backward& backward) { machine_.backward(backward); },
                 [&](const Mutate& mutate) { machine_.overwrite(mutate.tensor, mutate.source); },
                 [&](const SetState& set) { surroundings_.state[set.state] = set.value; },
                 [&](const SetGradMode& set) { surroundings_.grad_enabled = set.enabled; }},
      step.action);
}

Invocation StepDriver::invocation_of(const Call& call) const {
  Invocation invocation{.call = call, .function = program_.function(call.function)};
  invocation.inputs.assign(surroundings_.state.begin(), surroundings_.state.end());
  for (std::size_t index = 0; index < call.arguments.size(); ++index) {
    invocation.inputs.emplace_back(invocation.function.parameters[index], call.arguments[index]);
  }
  return invocation;
}

}  // namespace conformance
