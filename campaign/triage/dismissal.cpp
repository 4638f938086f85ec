#include "campaign/triage/dismissal.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "campaign/triage/recognise.h"

namespace conformance {

std::optional<Causes> dismiss_as_known(Tester& tester, const Target& target, const Filing& filing,
                                       Finding& draft) {
  Finding named = draft;
  filing.name(tester, named, {cause_of(named)});
  const std::optional<std::string> label = recognise_at_once(tester, target, named);
  if (!label) return std::nullopt;
  // Any other cause would list all that the unreduced program happens to have.
  const bool is_evident = error_signature(named.judgement) || lost_error_of(named.judgement) ||
                          has_narrow_culprit(named);
  Causes causes = {is_evident ? cause_of(named)
                              : fmt::format("known {} {} {} {}", named.backend, named.options,
                                            *label, named.symptom)};
  // The folder may know the bug as slight, where this failure is gross.
  const Causes own = filing.name(tester, named, causes);
  if (!filing.is_known(named, own)) return std::nullopt;
  draft.culprit = named.culprit;
  draft.first_failing_layer = named.first_failing_layer;
  draft.ablation = named.ablation;
  return causes;
}

}  // namespace conformance
