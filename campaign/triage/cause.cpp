#include "campaign/triage/cause.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace conformance {
namespace {

bool needs_double(const Finding& finding) {
  if (!has_wrong_numbers(finding.judgement)) return false;
  return std::ranges::any_of(input_tensors(finding.program), [](const Tensor* input) {
    return real_dtype(input->dtype) == DType::Float64;
  });
}

std::string on_target(const Finding& finding, const std::string& cause) {
  return fmt::format("{} {} {}", finding.backend, finding.options, cause);
}

}  // namespace

bool has_narrow_culprit(const Finding& finding) {
  if (!finding.culprit || error_signature(finding.judgement)) return false;
  // Even a part that has room for many bugs lays out all its results by one rule.
  const std::optional<Discrepancy>& discrepancy = finding.judgement.discrepancy;
  return !finding.culprit->broad || (discrepancy && discrepancy->check == Check::Strides);
}

std::string cause_of(const Finding& finding) {
  const Judgement& judgement = finding.judgement;
  if (finding.script) return on_target(finding, digest_of(*finding.script));
  if (const auto signature = error_signature(judgement)) return on_target(finding, *signature);
  if (const auto lost = lost_error_of(judgement)) return on_target(finding, *lost);
  const std::string place = fmt::format("in {} at {}", finding.culprit.value_or(Part{}).name,
                                        finding.first_failing_layer.value_or(""));
  if (has_narrow_culprit(finding)) {
    // One part can have a bug that loses digits, another that loses all, and a third in its code
    // for double precision.
    const Degree degree = is_slight(judgement) ? Degree::Slight : Degree::Unstated;
    return on_target(finding, fmt::format("{} {}{}", symptom_of(judgement, degree), place,
                                          needs_double(finding) ? " in double precision" : ""));
  }
  return on_target(finding,
                   fmt::format("{} {} {}", symptom_of(judgement), needs_of(finding), place));
}

Causes causes_of(const Finding& finding) {
  Causes causes = {cause_of(finding)};
  const std::string needs =
      fmt::format("{} at {}", needs_of(finding), finding.first_failing_layer.value_or(""));
  if (is_caused_by_bits(finding) && !has_narrow_culprit(finding)) {
    causes.insert(causes.begin(), on_target(finding, needs));
  } else if (finding.culprit && error_signature(finding.judgement)) {
    causes.push_back(
        on_target(finding, fmt::format("raised in {} {}", finding.culprit->name, needs)));
  }
  return causes;
}

Causes with_degree(const Finding& finding, Causes causes) {
  if (!is_slight(finding.judgement) || has_narrow_culprit(finding)) return causes;
  causes.insert(causes.begin(), "slight " + causes.front());
  return causes;
}

std::string id_of(const std::string& cause) { return digest_of(cause).substr(0, id_length); }

std::string digest_of(const std::string& cause) {
  return fmt::format("{:016x}", XXH64(cause.data(), cause.size(), 0));
}

}  // namespace conformance
