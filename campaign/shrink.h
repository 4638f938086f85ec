#pragma once

#include <functional>
#include <vector>

#include "campaign/tester.h"
#include "corpus/finding.h"
#include "reducers/reduce.h"

namespace conformance {

using Stumble = std::function<void(const Program&, Judgement)>;

/// An unreduced finding with no id or title.
Finding draft_finding(Tester& tester, const Target& target, const Program& program,
                      Judgement judgement, std::string source);

/// Gives the finding its title and its uses.
void describe_finding(Tester& tester, Finding& finding);

/// A failure as it is shown where nothing is reduced or stored.
Finding unreduced_finding(Tester& tester, const Target& target, const Program& program,
                          Judgement judgement, std::string source);

/// Whether the draft fails again, in one of two tries. A failure that came from outside, such as a
/// worker's being killed, does not, and reducing it would try every edit in vain.
bool recurs(Tester& tester, const Target& target, Finding& draft);

/// Reduces the draft's program, on the cheapest layer of the target that fails in the same way.
/// Even when it is interrupted, the draft holds a program that failed, with its judgement.
/// An attempt that raises some other error is passed to `stumble`: a common bug often hides a rarer
/// one, which shows as soon as an edit gets round the first.
void shrink(Tester& tester, const Target& target, Finding& draft, Depth depth,
            const Stumble& stumble);

/// The earlier finding that explains the draft's failure: the draft passes without its idioms,
/// loses the same error, or has all of its traits and passes without its operators. This costs one
/// compile where a reduction costs a dozen. If the draft still fails without them, it keeps the
/// smaller program.
const Finding* explain(Tester& tester, const Target& target, Finding& draft,
                       const std::vector<Finding>& earlier);

}  // namespace conformance
