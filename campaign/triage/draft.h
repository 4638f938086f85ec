#pragma once

#include <string>

#include "campaign/tester.h"
#include "corpus/finding.h"

namespace conformance {

/// An unreduced finding with no id or title.
Finding draft_finding(Tester& tester, const Target& target, const Program& program,
                      Judgement judgement, std::string source);

/// Gives the finding its degree, its symptom, its titles and its uses.
void describe_finding(Tester& tester, Finding& finding);

/// A failure as it is shown where nothing is reduced or stored. One that looks like a known bug is
/// tested further, to see whether it is.
Finding unreduced_finding(Tester& tester, const Target& target, const Program& program,
                          Judgement judgement, std::string source);

}  // namespace conformance
