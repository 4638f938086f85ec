#pragma once

#include <functional>

#include "campaign/tester.h"
#include "corpus/finding.h"
#include "reducers/reduce.h"

namespace conformance {

class Workbench;

using Stumble = std::function<void(const Program&, Judgement)>;

/// Whether a reduction may put plainer operators in the place of a program's own.
enum class Operators { Swap, Keep };

/// Keeps the draft's judgement in step with the program that the reducer accepts. Once the
/// structure is reduced, the error may no longer turn from slight to large or back, since the
/// finding is named by then.
ReductionTest test_of(Tester& tester, const Target& target, Finding& draft,
                      const Stumble& stumble = {}, Operators operators = Operators::Swap);

/// Whether the draft fails again, in one of two tries. A failure that came from outside, such as a
/// worker's being killed, does not, and reducing it would try every edit in vain.
bool recurs(Tester& tester, const Target& target, Finding& draft);

struct Shrinking {
  Depth depth = Depth::Detail;
  /// Hears of an attempt that raises some other error: a common bug often hides a rarer one, which
  /// shows as soon as an edit gets round the first.
  Stumble stumble;
  /// Set if this reduction has all the jobs to itself, and is to be continued if it is interrupted.
  Workbench* workbench = nullptr;
  Operators operators = Operators::Swap;
};

/// Reduces the draft's program, on the cheapest layer of the target that fails in the same way,
/// and blames it if it was unreduced.
/// Even when it is interrupted, the draft holds a program that failed, with its judgement.
void shrink(Tester& tester, const Target& target, Finding& draft, const Shrinking& how);

}  // namespace conformance
