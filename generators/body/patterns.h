#pragma once

#include "generators/body/body.h"

namespace conformance {

/// Adds a run of statements of the kind that models are made of, and that compilers match and fuse.
/// It stops early at a statement that the limits or the values rule out.
void add_pattern(Body& body);

}  // namespace conformance
