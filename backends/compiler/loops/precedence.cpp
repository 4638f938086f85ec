#include "backends/compiler/loops/precedence.h"

#include <algorithm>
#include <numeric>

namespace conformance::compiler::loops {

StepId Precedence::add_step() {
  const auto step = static_cast<StepId>(not_before_.size());
  if (not_before_.size() == capacity_) {
    capacity_ = std::max<std::size_t>(64, 2 * capacity_);
    for (auto& steps : not_before_) steps.resize(capacity_);
  }
  not_before_.emplace_back(capacity_).set(step);
  predecessors_.emplace_back();
  return step;
}

bool Precedence::can_precede(StepId step, const std::vector<StepId>& others) const {
  return std::ranges::none_of(others, [&](StepId other) { return not_before_[other][step]; });
}

void Precedence::precede(StepId step, const std::vector<StepId>& others) {
  for (const StepId other : others) {
    if (not_before_[step][other]) continue;
    predecessors_[other].push_back(step);
    inherit(step, other);
  }
}

void Precedence::inherit(StepId step, StepId successor) {
  if (not_before_[successor].is_subset_of(not_before_[step])) return;
  not_before_[step] |= not_before_[successor];
  for (const StepId predecessor : predecessors_[step]) inherit(predecessor, step);
}

std::vector<StepId> Precedence::sorted() const {
  // A step has more followers than any of its followers has.
  std::vector<std::size_t> followers;
  followers.reserve(not_before_.size());
  for (const auto& steps : not_before_) followers.push_back(steps.count());
  std::vector<StepId> order(not_before_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](StepId step) { return followers[step]; });
  return order;
}

}  // namespace conformance::compiler::loops
