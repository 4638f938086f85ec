#include "campaign/triage/blame.h"

#include <algorithm>
#include <functional>
#include <ranges>

#include "campaign/triage/bystanders.h"
#include "campaign/triage/symptom.h"

namespace conformance {
namespace {

std::vector<Part> parts_of(Tester& tester, const Target& layer, const Program& program) {
  return tester.link(layer).parts(program, layer, tester.deadline());
}

/// The last part of the shortest prefix without which the program passes.
std::optional<Part> bisect(Tester& tester, const Target& layer, const Finding& draft,
                           const std::vector<Part>& parts) {
  if (parts.empty()) return std::nullopt;
  const auto without_first = [&](std::size_t count) {
    Target partly = layer;
    for (const Part& part : parts | std::views::take(count)) partly.extent.off.push_back(part.name);
    return tester.test(draft.program, partly).judgement;
  };
  const auto passes = [&](std::size_t count) {
    return without_first(count).verdict == Verdict::Pass;
  };
  const auto fails_alike = [&](std::size_t count) {
    return same_failure(draft.judgement, without_first(count));
  };
  const auto counts = std::views::iota(std::size_t{1}, parts.size());
  const auto first_not = [&](const auto& holds) -> std::size_t {
    return std::ranges::partition_point(counts, holds) - counts.begin() + 1;
  };

  const Judgement bare = without_first(parts.size());
  if (bare.verdict == Verdict::Pass) return parts[first_not(std::not_fn(passes)) - 1];
  if (same_failure(draft.judgement, bare)) return std::nullopt;
  // With too much off a compiler may break in another way, though less would have mended it.
  const std::size_t count = first_not(fails_alike);
  if (count == parts.size() || !passes(count)) return std::nullopt;
  return parts[count - 1];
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
  draft.culprit = bisect(tester, layer, draft, parts);
}

}  // namespace conformance
