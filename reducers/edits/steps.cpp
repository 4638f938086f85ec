#include <algorithm>
#include <set>

#include "reducers/edit.h"

namespace conformance {

void drop_steps(Program& program, const Trace& /*trace*/, Sites& sites) {
  std::set<std::string> dropped_calls;
  std::vector<Step> kept;
  for (Step& step : program.steps) {
    const auto* backward = step.as<Backward>();
    if (!sites.take() && !(backward && dropped_calls.contains(backward->call))) {
      kept.push_back(std::move(step));
    } else if (const auto* call = step.as<Call>()) {
      dropped_calls.insert(call->name);
    }
  }
  program.steps = std::move(kept);
}

void drop_cotangents(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Step& step : program.steps) {
    auto* backward = step.as<Backward>();
    if (!backward) continue;
    const auto given = std::ranges::count_if(
        backward->cotangents, [](const auto& cotangent) { return cotangent.has_value(); });
    for (auto& cotangent : backward->cotangents) {
      if (given > 1 && cotangent && sites.take()) cotangent.reset();
    }
  }
}

void drop_requires_grad(Program& program, const Trace& /*trace*/, Sites& sites) {
  for (Tensor& tensor : program.tensors) {
    if (tensor.requires_grad && sites.take()) tensor.requires_grad = false;
  }
}

}  // namespace conformance
