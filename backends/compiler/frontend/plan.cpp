#include "backends/compiler/frontend/plan.h"

#include <fmt/format.h>

#include "backends/compiler/faults.h"

namespace conformance::compiler::frontend {

bool replay(const Plan& plan, Frame& frame) {
  Frame attempt = frame;
  for (const Action& action : plan) {
    if (!action.run(attempt)) return false;
  }
  frame = std::move(attempt);
  return true;
}

bool Recording::append(Action action) {
  if (options_.fault != nullptr) plant(*options_.fault, action);
  plan_.push_back(std::move(action));
  return plan_.back().run(frame_);
}

Slot Recording::define(std::string_view description, std::function<Datum(const Frame&)> make) {
  const Slot slot = next_slot();
  append({ActionKind::Define, fmt::format("${} = {}", slot, description),
          [make = std::move(make)](Frame& frame) {
            frame.slots.push_back(make(frame));
            return true;
          }});
  return slot;
}

Plan Recording::finish() {
  if (options_.emit == name_of(Stage::Plan)) {
    std::string text = fmt::format("; {}\n", phase_);
    for (const Action& action : plan_) {
      text += fmt::format("{} {}\n", name_of(action.kind), action.description);
    }
    options_.print(text + '\n');
  }
  return std::move(plan_);
}

}  // namespace conformance::compiler::frontend
