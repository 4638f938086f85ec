#pragma once

#include "generators/body/body.h"

namespace conformance {

/// At the style's chances, adds statements that change how the results leave the function.
void add_endings(Body& body);

}  // namespace conformance
