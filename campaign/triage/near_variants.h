#pragma once

#include <functional>
#include <vector>

#include "campaign/tester.h"

namespace conformance {

/// Tries the finding with a real literal, without its backward, in the other width, and on the back
/// end's peers.
std::vector<NearVariant> near_variants(Tester& tester, const Target& target,
                                       const Finding& finding);

/// Whether a failure shows on each of the back ends that the target declares as its peers.
std::vector<NearVariant> try_peers(Tester& tester, const Target& target,
                                   const std::function<Verdict(const Target&)>& verdict_on);
std::vector<NearVariant> try_peers(Tester& tester, const Target& target, const Program& program);

}  // namespace conformance
