#include "campaign/triage/recognise.h"

#include "campaign/triage/draft.h"
#include "campaign/triage/explain.h"
#include "campaign/triage/shrink.h"

namespace conformance {
namespace {

std::optional<std::string> label_once_reduced(Tester& tester, const Target& target,
                                              Finding& finding) {
  ReductionTest test = test_of(tester, target, finding);
  // The known bug is named by operators that the program has.
  test.swaps_operators = false;
  reduce(finding.program, Depth::Structure, test);
  finding.unreduced = false;
  describe_finding(tester, finding);
  return tester.setup().known.label(finding);
}

}  // namespace

std::optional<std::string> recognise(Tester& tester, const Target& target, Finding finding) {
  const KnownBugs& known = tester.setup().known;
  if (auto label = known.label(finding)) return label;
  Finding at_face_value = finding;
  at_face_value.unreduced = false;
  if (!known.label(at_face_value)) return std::nullopt;

  std::optional<std::string> label = label_once_reduced(tester, target, finding);
  while (label) {
    std::optional<Finding> rest = remaining_failure(tester, target, finding.original, finding);
    if (!rest) break;
    finding = *std::move(rest);
    if (!label_once_reduced(tester, target, finding)) return std::nullopt;
  }
  return label;
}

}  // namespace conformance
