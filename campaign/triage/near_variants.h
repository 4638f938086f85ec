#pragma once

#include <vector>

#include "campaign/tester.h"

namespace conformance {

/// Tries the finding with a real literal, without its backward, in the other width, and on the back
/// end's peers.
std::vector<NearVariant> near_variants(Tester& tester, const Target& target,
                                       const Finding& finding);

/// A back end that the target wants its findings tried on.
struct Peer {
  Target target;
  std::string description;
};

std::vector<Peer> peers_of(Tester& tester, const Target& target);

/// Adds the change if the verdict says whether it passes.
void note_variant(std::vector<NearVariant>& variants, const std::string& change, Verdict verdict);

}  // namespace conformance
