#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "program/enum_names.h"

namespace conformance::envelope {

/// Why correct implementations may differ on an element without bound.
enum class Rule : std::uint8_t {
  None,
  Undefined,
  Race,
  Tie,
  Random,
  Arbitrary,
  Bits,
  Instability,
  Range,
  Formula,
  Eager,
};

constexpr auto enum_names(Rule /*tag*/) {
  return std::array{"nothing",
                    "undefined behaviour",
                    "writes in no fixed order",
                    "a tie",
                    "random numbers that are not eager's",
                    "uninitialised memory or an arbitrary choice",
                    "the bits of a rounded value",
                    "sensitivity to rounding",
                    "underflow or overflow",
                    "an infinity or NaN that depends on the formula",
                    "an error in eager"};
}

/// Says that nothing can be said about an element, and why.
struct Taint {
  Rule rule = Rule::None;
  /// Where it arose, as the shadow numbers such places. It is 0 until that kernel has ended.
  std::uint32_t origin = 0;

  explicit operator bool() const { return rule != Rule::None; }

  /// The first taint stays.
  Taint& operator|=(Taint other) { return *this ? *this : *this = other; }
};

/// One taint, or none, per element.
using Taints = std::vector<Taint>;

}  // namespace conformance::envelope
