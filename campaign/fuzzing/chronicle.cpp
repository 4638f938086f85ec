#include "campaign/fuzzing/chronicle.h"

#include <algorithm>

namespace conformance {

void Chronicle::tick() {
  if (Clock::now() - began_ >= next_) record();
}

void Chronicle::record() {
  const Seconds elapsed = Clock::now() - began_;
  next_ = elapsed + std::clamp<Seconds>(elapsed / 10, Seconds(2), Seconds(120));
  store_.record_progress({elapsed.count(), tally_.counts().cases, findings_}, tally_.passes());
}

}  // namespace conformance
