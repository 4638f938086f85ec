#include <algorithm>
#include <set>

#include "reducers/edit.h"

namespace conformance {
namespace {

/// A backward goes with its call.
void remove_steps(Program& program, const std::function<bool(const Step&)>& chosen) {
  std::set<std::string> dropped_calls;
  std::vector<Step> kept;
  for (Step& step : program.steps) {
    const auto* backward = step.as<Backward>();
    if (!chosen(step) && !(backward && dropped_calls.contains(backward->call))) {
      kept.push_back(std::move(step));
    } else if (const auto* call = step.as<Call>()) {
      dropped_calls.insert(call->name);
    }
  }
  program.steps = std::move(kept);
}

}  // namespace

void drop_steps(Program& program, const Trace& /*trace*/, Sites& sites) {
  remove_steps(program, [&](const Step&) { return sites.take(); });
}

/// An earlier call often serves only to make a size or a scalar symbolic, as `dynamic` does. With
/// one form for both, such a bug is one finding.
void trade_calls_for_dynamic(Program& program, const Trace& /*trace*/, Sites& sites) {
  auto earlier = std::ranges::count_if(
                     program.steps, [](const Step& step) { return step.as<Call>() != nullptr; }) -
                 1;
  if (earlier < 1 || program.options.dynamic == true || !sites.take()) return;
  remove_steps(program, [&](const Step& step) { return step.as<Call>() && earlier-- > 0; });
  program.options.dynamic = true;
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
