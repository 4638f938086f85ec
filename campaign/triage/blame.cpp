#include "campaign/triage/blame.h"

#include <algorithm>
#include <ranges>

#include "campaign/triage/bystanders.h"
#include "campaign/triage/symptom.h"

namespace conformance {
namespace {

std::vector<Part> parts_of(Tester& tester, const Target& layer, const Program& program) {
  return tester.link(layer).parts(program, layer, tester.deadline());
}

/// The last part of the shortest prefix without which the program passes.
std::optional<Part> bisect(Tester& tester, const Target& layer, const Program& program,
                           const std::vector<Part>& parts) {
  const auto fails_without_first = [&](std::size_t count) {
    Target partly = layer;
    for (const Part& part : parts | std::views::take(count)) partly.extent.off.push_back(part.name);
    return tester.test(program, partly).judgement.verdict != Verdict::Pass;
  };
  if (parts.empty() || fails_without_first(parts.size())) return std::nullopt;
  const auto counts = std::views::iota(std::size_t{1}, parts.size());
  return parts[std::ranges::partition_point(counts, fails_without_first) - counts.begin()];
}

}  // namespace

Target first_failing_layer(Tester& tester, const Target& target, Finding& draft) {
  const std::vector<std::string>& layers = tester.declaration(target).layers;
  if (layers.size() < 2) return target;
  std::vector<LayerVerdict> ablation;
  Target layer = target;
  for (const std::string& name : layers) {
    const bool is_whole = &name == &layers.back();
    layer.extent.layer = is_whole ? "" : name;
    const Judgement judgement =
        is_whole ? draft.judgement : tester.test(draft.program, layer).judgement;
    ablation.push_back({name, judgement.verdict});
    if (same_failure(draft.judgement, judgement)) break;
  }
  draft.first_failing_layer = ablation.back().layer;
  draft.ablation = std::move(ablation);
  return layer;
}

void blame(Tester& tester, const Target& layer, Finding& draft) {
  const Program with_stand_ins = find_bystanders(tester, layer, draft);
  draft.culprit = raising_frame(draft.judgement);
  if (draft.culprit) return;
  std::vector<Part> parts = parts_of(tester, layer, draft.program);
  if (!parts.empty() && !draft.bystanders.empty()) {
    // Without a bystander's own lowering the failure may well go, though the fault is not there.
    const std::vector<Part> common = parts_of(tester, layer, with_stand_ins);
    std::erase_if(parts, [&](const Part& part) {
      return std::ranges::count(common, part.name, &Part::name) == 0;
    });
  }
  draft.culprit = bisect(tester, layer, draft.program, parts);
}

}  // namespace conformance
