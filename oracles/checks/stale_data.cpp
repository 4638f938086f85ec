#include <algorithm>

#include "oracles/checks/checks.h"
#include "oracles/reference.h"

namespace conformance::checks {

bool gives_timely_gradient(const Evidence& evidence, std::size_t step) {
  const auto* backward = evidence.program.steps[step].as<Backward>();
  if (!backward) return false;
  Program timely = evidence.program;
  const auto call = std::ranges::find_if(timely.steps, [&](const Step& earlier) {
    return earlier.as<Call>() && earlier.as<Call>()->name == backward->call;
  });
  timely.steps.erase(call + 1, timely.steps.end());
  if (timely.steps.size() == step) return false;
  timely.steps.push_back({*backward});

  const Execution eager = run_reference(timely);
  if (eager.back().raised) return false;
  Execution compiled = eager;
  compiled.back() = evidence.compiled[step];
  envelope::Envelope envelope(timely);
  return !check_gradients({timely, eager, compiled, envelope, pair_observations(eager, compiled)});
}

}  // namespace conformance::checks
