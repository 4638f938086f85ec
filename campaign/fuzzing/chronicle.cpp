#include "campaign/fuzzing/chronicle.h"

#include <algorithm>

namespace conformance {

void Chronicle::tick() {
  if (Clock::now() - began_ >= next_) record();
}

void Chronicle::record() {
  const Seconds elapsed = Clock::now() - began_;
  next_ = elapsed + std::clamp<Seconds>(elapsed / 10, Seconds(2), Seconds(120));
  const Counts counts = tally_.counts();
  store_.record_progress({elapsed.count(), counts.cases, findings_}, tally_.passes(),
                         counts.results());
}

}  // namespace conformance
