#pragma once

#include <optional>

#include "generators/body/body.h"

namespace conformance {

/// Tries to append a branch, a loop, a helper, a mode or the like, with all that it needs. Returns
/// false if that has spoilt the body.
bool add_construct(Body& body);

/// Likewise a combinator, if one happens at the style's chances.
std::optional<bool> add_combinator(Body& body);

}  // namespace conformance
