#include "campaign/fuzzing/steering.h"

#include <algorithm>

#include "campaign/triage/cause.h"

namespace conformance {
namespace {

constexpr int least_evidence = 3;
constexpr double least_precision = 2.0 / 3;
/// One in this many predicted failures is tested.
constexpr int spot_check_period = 10;

Steering::Features features_by(std::string Use::* description, const Program& program,
                               const std::vector<Use>& uses) {
  Steering::Features features = circumstances_of(program);
  for (const Use& use : uses) features.insert(use.*description);
  return features;
}

}  // namespace

Steering::Features Steering::features_of(const Program& program, const std::vector<Use>& uses) {
  Features features = features_by(&Use::signature, program, uses);
  for (const Use& use : uses) features.insert(use.outline);
  return features;
}

void Steering::add(const Finding& finding) {
  // Such a program is no cause of the failure by itself.
  if (finding.uses.empty() || !finding.earlier.empty()) return;
  const std::scoped_lock lock(mutex_);
  for (const auto description : {&Use::signature, &Use::outline}) {
    triggers_.try_emplace(
        {finding.backend, features_by(description, finding.program, finding.uses)});
  }
}

bool Steering::should_skip(const Features& features, const std::string& backend) {
  const std::scoped_lock lock(mutex_);
  for (auto& [trigger, record] : triggers_) {
    if (trigger.first == backend && record.tested >= least_evidence &&
        record.failed >= least_precision * record.tested &&
        std::ranges::includes(features, trigger.second)) {
      return ++record.predicted % spot_check_period != 0;
    }
  }
  return false;
}

void Steering::learn(const Features& features, const std::string& backend, bool failed) {
  const std::scoped_lock lock(mutex_);
  for (auto& [trigger, record] : triggers_) {
    if (trigger.first != backend || !std::ranges::includes(features, trigger.second)) continue;
    ++record.tested;
    record.failed += failed ? 1 : 0;
  }
}

}  // namespace conformance
