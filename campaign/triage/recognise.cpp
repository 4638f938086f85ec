#include "campaign/triage/recognise.h"

#include <algorithm>

#include "campaign/triage/blame.h"
#include "campaign/triage/draft.h"
#include "campaign/triage/explain.h"
#include "campaign/triage/shrink.h"
#include "campaign/triage/traits.h"

namespace conformance {
namespace {

bool has_known_title(const KnownBugs& known, Finding at_face_value) {
  at_face_value.unreduced = false;
  return known.label(at_face_value).has_value();
}

/// Whether a known bug with its symptom has a culprit that the program uses, or needs that it
/// meets.
bool may_have_known_cause(Tester& tester, const Target& layer, const Finding& finding) {
  std::optional<std::vector<Part>> parts;
  if (finding.culprit) parts = {*finding.culprit};
  return std::ranges::any_of(
      tester.setup().known.causes_like(finding), [&](const KnownCause& cause) {
        if (!cause.is_in_layer_of(finding)) return false;
        if (cause.needs && !meets_needs(finding.program, *cause.needs)) return false;
        if (cause.culprit.empty()) return true;
        if (!parts) parts = tester.link(layer).parts(finding.program, layer, tester.deadline());
        return std::ranges::any_of(*parts, [&](const Part& part) { return cause.blames(part); });
      });
}

/// Reduces `finding` only if that may tell.
std::optional<std::string> label_of(Tester& tester, const Target& target, Finding& finding) {
  const KnownBugs& known = tester.setup().known;
  const Target layer =
      known.causes_like(finding).empty() ? target : first_failing_layer(tester, target, finding);
  if (auto label = known.label(finding)) return label;
  const bool by_title = has_known_title(known, finding);
  if (!by_title && !may_have_known_cause(tester, layer, finding)) return std::nullopt;
  // A title names operators that the program has, so those must not give way to plainer ones.
  for (const Operators operators : {Operators::Keep, Operators::Swap}) {
    if (operators == Operators::Keep && !by_title) continue;
    finding.unreduced = true;
    shrink(tester, target, finding, Depth::Structure, {}, operators);
    describe_finding(tester, finding);
    if (auto label = known.label(finding)) return label;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> recognise(Tester& tester, const Target& target, Finding finding) {
  std::optional<std::string> label = label_of(tester, target, finding);
  while (label && !finding.unreduced) {
    std::optional<Finding> rest = remaining_failure(tester, target, finding.original, finding);
    if (!rest) break;
    finding = *std::move(rest);
    describe_finding(tester, finding);
    if (!label_of(tester, target, finding)) return std::nullopt;
  }
  return label;
}

}  // namespace conformance
