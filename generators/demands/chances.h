#pragma once

#include <vector>

#include "generators/demands/demands.h"
#include "generators/profile.h"

namespace conformance {

/// The chances that lead to a facility.
struct Ways {
  /// These lead to nothing else, and are 0 where the facility is avoided.
  std::vector<Chance> own;
  /// These lead to other things too.
  std::vector<Chance> shared;
};

Ways ways_to(Facility facility);

}  // namespace conformance
