#pragma once

#include "generators/body/draft.h"
#include "generators/samples/samples.h"

namespace conformance::samples {

/// Draws some of a statement's arguments anew, and gives some that it left out. `rank` is that of
/// its leading operand, and `scale` multiplies the chance for each argument.
void vary(Statement& statement, const Signature& signature, Draft& draft, std::int64_t rank,
          double scale);

}  // namespace conformance::samples
