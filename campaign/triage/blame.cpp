#include "campaign/triage/blame.h"

#include <algorithm>
#include <ranges>

#include "campaign/triage/cause.h"

namespace conformance {

void blame(Tester& tester, const Target& target, Finding& draft) {
  draft.culprit.reset();
  if (error_signature(draft.judgement)) return;
  const std::vector<Part> parts =
      tester.link(target).parts(draft.program, target, tester.deadline());
  const auto fails_without_first = [&](std::size_t count) {
    Target partly = target;
    for (const Part& part : parts | std::views::take(count)) partly.extent.off.push_back(part.name);
    return tester.test(draft.program, partly).judgement.verdict != Verdict::Pass;
  };
  if (parts.empty() || fails_without_first(parts.size())) return;
  const auto counts = std::views::iota(std::size_t{1}, parts.size());
  const Part& part =
      parts[std::ranges::partition_point(counts, fails_without_first) - counts.begin()];
  if (!part.broad) draft.culprit = part;
}

}  // namespace conformance
