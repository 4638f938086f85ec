#pragma once

#include <string>
#include <vector>

#include "corpus/finding.h"

namespace conformance {

/// What is left of a finding: "3 operators", "40 operators, not fully reduced", "a script of 9
/// lines".
std::string size_text(const Finding& finding);

/// Where that stands in the user's own model, each place once and without its result.
std::vector<Origin> places_of(const Finding& finding);

/// The first few of them: "layer h.0.mlp, model.py:31". It is empty if there are none.
std::string places_text(const Finding& finding);

}  // namespace conformance
