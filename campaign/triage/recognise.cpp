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
bool may_have_known_cause(Tester& tester, const Target& target, Finding finding) {
  const std::vector<KnownCause> causes = tester.setup().known.causes_like(finding);
  if (causes.empty()) return false;
  const Target layer = first_failing_layer(tester, target, finding);
  std::optional<std::vector<Part>> parts;
  return std::ranges::any_of(causes, [&](const KnownCause& cause) {
    if (!cause.is_in_layer_of(finding)) return false;
    if (cause.needs && !meets_needs(finding.program, *cause.needs)) return false;
    if (cause.culprit.empty()) return true;
    if (!parts) parts = tester.link(layer).parts(finding.program, layer, tester.deadline());
    return std::ranges::any_of(*parts, [&](const Part& part) { return cause.blames(part); });
  });
}

/// Leaves `finding` reduced if it finds a label.
std::optional<std::string> label_once_reduced(Tester& tester, const Target& target,
                                              Finding& finding) {
  const KnownBugs& known = tester.setup().known;
  const bool by_title = has_known_title(known, finding);
  if (!by_title && !may_have_known_cause(tester, target, finding)) return std::nullopt;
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
  const KnownBugs& known = tester.setup().known;
  if (auto label = known.label(finding)) return label;
  std::optional<std::string> label = label_once_reduced(tester, target, finding);
  while (label) {
    std::optional<Finding> rest = remaining_failure(tester, target, finding.original, finding);
    if (!rest) break;
    finding = *std::move(rest);
    describe_finding(tester, finding);
    if (!known.label(finding) && !label_once_reduced(tester, target, finding)) return std::nullopt;
    if (finding.unreduced) break;
  }
  return label;
}

}  // namespace conformance
