#pragma once

#include <optional>
#include <string>

#include "campaign/tester.h"
#include "corpus/finding.h"

namespace conformance {

/// The label of the known bug that a described failure is, if a few runs can tell without reducing
/// it: by its error, its symptom, or a culprit that a search of its parts would blame. The finding
/// gets its layer, and that culprit.
std::optional<std::string> recognise_at_once(Tester& tester, const Target& target,
                                             Finding& finding);

/// The label of the known bug that an unreduced failure is. One that only looks like a known
/// bug is put to the test: the program must reduce to a known bug, and so must any failure that it
/// has without that one.
std::optional<std::string> recognise(Tester& tester, const Target& target, Finding finding);

}  // namespace conformance
