#include "campaign/triage/recognise.h"

#include <algorithm>
#include <span>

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

class Recognition {
 public:
  Recognition(Tester& tester, const Target& target, Finding& finding)
      : tester_(tester),
        target_(target),
        finding_(finding),
        layer_(causes_.empty() ? target : first_failing_layer(tester, target, finding)) {}

  std::optional<std::string> without_reducing() {
    if (auto label = known_.label(finding_)) return label;
    const auto names_part = [&](const KnownCause& cause) {
      return !cause.culprit.empty() && !cause.needs && cause.is_in_layer_of(finding_);
    };
    if (finding_.culprit || std::ranges::none_of(causes_, names_part)) return std::nullopt;
    Finding blamed = finding_;
    for (std::size_t index = 0; index < parts().size(); ++index) {
      blamed.culprit = parts()[index];
      auto label = known_.label(blamed);
      if (!label || !is_culprit(index)) continue;
      finding_.culprit = blamed.culprit;
      return label;
    }
    return std::nullopt;
  }

  /// Reduces the finding only if that may tell.
  std::optional<std::string> label() {
    if (auto label = without_reducing()) return label;
    const bool by_title = has_known_title(known_, finding_);
    if (!by_title && !may_have_known_cause()) return std::nullopt;
    // A title names operators that the program has, so those must not give way to plainer ones.
    for (const Operators operators : {Operators::Keep, Operators::Swap}) {
      if (operators == Operators::Keep && !by_title) continue;
      finding_.unreduced = true;
      shrink(tester_, target_, finding_, {.depth = Depth::Structure, .operators = operators});
      describe_finding(tester_, finding_);
      if (auto label = known_.label(finding_)) return label;
    }
    return std::nullopt;
  }

 private:
  const std::vector<Part>& parts() {
    if (!parts_) {
      parts_ = finding_.culprit
                   ? std::vector{*finding_.culprit}
                   : tester_.link(layer_).parts(finding_.program, layer_, tester_.deadline());
    }
    return *parts_;
  }

  /// The program passes without that part alone, so it has no other failure; and it fails without
  /// all those that are suspected sooner, so the part does not mend one of theirs by accident.
  bool is_culprit(std::size_t index) {
    const auto passes_without = [&](std::span<const Part> off) {
      Target partly = layer_.with(StockToolchain::Never);
      for (const Part& part : off) partly.extent.off.push_back(part.name);
      return tester_.test(finding_.program, partly).judgement.verdict == Verdict::Pass;
    };
    const std::span<const Part> all = parts();
    return passes_without(all.subspan(index, 1)) && !passes_without(all.first(index));
  }

  /// Whether a known bug with its symptom has a culprit that the program uses, or needs that it
  /// meets.
  bool may_have_known_cause() {
    return std::ranges::any_of(causes_, [&](const KnownCause& cause) {
      if (!cause.is_in_layer_of(finding_)) return false;
      if (cause.needs && !meets_needs(finding_.program, *cause.needs)) return false;
      return cause.culprit.empty() ||
             std::ranges::any_of(parts(), [&](const Part& part) { return cause.blames(part); });
    });
  }

  Tester& tester_;
  const Target& target_;
  Finding& finding_;
  const KnownBugs& known_ = tester_.setup().known;
  const std::vector<KnownCause> causes_ = known_.causes_like(finding_);
  const Target layer_;
  std::optional<std::vector<Part>> parts_;
};

}  // namespace

std::optional<std::string> recognise_at_once(Tester& tester, const Target& target,
                                             Finding& finding) {
  return Recognition(tester, target, finding).without_reducing();
}

std::optional<std::string> recognise(Tester& tester, const Target& target, Finding finding) {
  std::optional<std::string> label = Recognition(tester, target, finding).label();
  while (label && !finding.unreduced) {
    std::optional<Finding> rest = remaining_failure(tester, target, finding.original, finding);
    if (!rest) break;
    finding = *std::move(rest);
    describe_finding(tester, finding);
    if (!Recognition(tester, target, finding).label()) return std::nullopt;
  }
  return label;
}

}  // namespace conformance
