#pragma once

#include <cstdint>

#include "generators/swarm.h"
#include "program/declaration.h"

namespace conformance {

/// Sets some of the switches that a back end declares, for the share of cases that the profile
/// says.
class SwitchDraw {
 public:
  explicit SwitchDraw(const GeneratorSettings& settings) : swarm_(settings) {}

  /// Those for case `index`. They depend on no other case.
  Switches draw(const Declaration& declaration, std::uint64_t seed, std::uint64_t index) const;

 private:
  Swarm swarm_;
};

}  // namespace conformance
