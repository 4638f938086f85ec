#pragma once

#include "generators/body/draft.h"

namespace conformance {

/// Tries to add the statements of one of the samples of `op`, fitted to the values that the body
/// has and varied. It leaves the body as it was if that fails.
bool add_sample(Body& body, const Operator& op, const Intent& intent);

}  // namespace conformance
